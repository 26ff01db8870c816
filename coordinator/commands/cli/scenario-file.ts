import type { Written } from "../../scenario/scenario.ts";
import { SettingError } from "../../scenario/setting-error.ts";

/** Gives `use` the settings of any `--scenario` file under the other flags, and tells a mistake in that file with its line. */
export async function withScenarioFile<Result>(
  { scenario, ...given }: Written & { scenario?: string },
  use: (written: Written) => Promise<Result>,
): Promise<Result> {
  const file =
    scenario === undefined ? undefined : await (await import("../../scenario/file.ts")).readScenarioFile(scenario);
  return use(file?.under(given) ?? given).catch((error) => {
    const mistake = SettingError.behind(error);
    throw (mistake && !(mistake.path[0] in given) && file?.locate(mistake)) || error;
  });
}
