import { tfjsSuite } from "./tfjs.js";

await tfjsSuite("tensorflow");
