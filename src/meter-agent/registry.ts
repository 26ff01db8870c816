// Models and optimizers by name. Names cross to workers; functions cannot.
import { dlinear } from "./models/dlinear.ts";
import type { Model } from "./models/model.ts";
import { patchtst } from "./models/patchtst.ts";
import { adam, momentum, type Optimizer, sgd } from "./optimizers.ts";

export const models: Record<string, Model> = { dlinear, patchtst };

/** In the order that a device tries them against its budget. */
export const optimizers: Record<string, Optimizer> = { adam, momentum, sgd };
