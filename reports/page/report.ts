// This is the entry point of report.html.
import { drawReport, unpackReport } from "./sections.ts";
import { followAddress, returnToPlace } from "./view-state.ts";

unpackReport(document.getElementById("report")!.textContent!).then((report) =>
  followAddress(() => {
    drawReport(report);
    returnToPlace();
  }),
);
