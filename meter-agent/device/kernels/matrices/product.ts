// Matrix products are computed in tiles that stay in registers. Each result adds up its terms in order, so the shape
// of a tile changes no digit.
import {
  type ConstFloats,
  type Fixed,
  type Floats,
  floats,
  type i32,
  joinHalves,
  LANES,
  load,
  loadSome,
  madd,
  REGISTERS,
  skip,
  splat,
  store,
  storeSome,
  swapHalves,
  unrolled,
  vectors,
} from "../../language.ts";
import { dotRows, productInOneLane } from "./one-lane.ts";
import { transposePadded } from "./transpose.ts";

/** A tile of four rows is at most this many vectors wide. */
export const WIDEST = REGISTERS >= 32 ? 4 : REGISTERS >= 16 ? 3 : 2;
const WIDEST_COLUMNS = WIDEST * LANES;
/** A tile that is at most half as wide has twice the rows. */
const TALLEST = 8;
/** A product of a single row takes this many vectors at once, so that no sum waits for the last. */
const WIDEST_ROW = 4;

/** Computes `rows` rows, in tiles of `height` rows by `across` vectors. The last vector has `last` lanes. */
function tiles(
  height: Fixed,
  across: Fixed,
  last: i32,
  c: Floats,
  cRow: i32,
  a: ConstFloats,
  aRow: i32,
  aStep: i32,
  b: ConstFloats,
  bRow: i32,
  rows: i32,
  depth: i32,
  start: ConstFloats | null,
  startRow: i32,
): void {
  for (let left = rows; left > 0; left -= height, a = skip(a, height * aRow)) {
    const sums = vectors(4 * WIDEST);
    if (start) {
      for (const row of unrolled(height)) {
        for (const part of unrolled(across))
          sums[row * across + part] = loadSome(start, part * LANES, part < across - 1 ? LANES : last);
        start = skip(start, startRow);
      }
    }
    let factors = a;
    let terms = b;
    for (const end = skip(b, depth * bRow); terms !== end; factors = skip(factors, aStep), terms = skip(terms, bRow)) {
      const loaded = vectors(WIDEST_ROW);
      for (const part of unrolled(across))
        loaded[part] = loadSome(terms, part * LANES, part < across - 1 ? LANES : last);
      for (const row of unrolled(height)) {
        const factor = splat(factors[row * aRow]);
        for (const part of unrolled(across))
          sums[row * across + part] = madd(factor, loaded[part], sums[row * across + part]);
      }
    }
    for (const row of unrolled(height)) {
      for (const part of unrolled(across))
        storeSome(c, part * LANES, sums[row * across + part], part < across - 1 ? LANES : last);
      c = skip(c, cRow);
    }
  }
}

const HALF = LANES / 2;

/** Does as `tiles` for a vector and a half, which is a day of hours in 16 lanes. Two rows share their second vector. */
function pairedTiles(
  c: Floats,
  cRow: i32,
  a: ConstFloats,
  aRow: i32,
  aStep: i32,
  b: ConstFloats,
  bRow: i32,
  rows: i32,
  depth: i32,
  start: ConstFloats | null,
  startRow: i32,
): void {
  for (let left = rows; left > 0; left -= TALLEST, a = skip(a, TALLEST * aRow)) {
    const sums = vectors(TALLEST);
    const shared = vectors(TALLEST / 2);
    if (start) {
      for (const pair of unrolled(TALLEST / 2)) {
        sums[2 * pair] = load(start, 0);
        sums[2 * pair + 1] = load(start, startRow);
        shared[pair] = joinHalves(loadSome(start, LANES, HALF), load(start, startRow + HALF));
        start = skip(start, 2 * startRow);
      }
    }
    let factors = a;
    let terms = b;
    for (const end = skip(b, depth * bRow); terms !== end; factors = skip(factors, aStep), terms = skip(terms, bRow)) {
      const whole = load(terms, 0);
      const half = loadSome(terms, LANES, HALF);
      const twice = joinHalves(half, swapHalves(half));
      for (const pair of unrolled(TALLEST / 2)) {
        const upper = splat(factors[2 * pair * aRow]);
        const lower = splat(factors[(2 * pair + 1) * aRow]);
        sums[2 * pair] = madd(upper, whole, sums[2 * pair]);
        sums[2 * pair + 1] = madd(lower, whole, sums[2 * pair + 1]);
        shared[pair] = madd(joinHalves(upper, lower), twice, shared[pair]);
      }
    }
    for (const pair of unrolled(TALLEST / 2)) {
      store(c, 0, sums[2 * pair]);
      storeSome(c, LANES, shared[pair], HALF);
      store(c, cRow, sums[2 * pair + 1]);
      storeSome(c, cRow + LANES, swapHalves(shared[pair]), HALF);
      c = skip(c, 2 * cRow);
    }
  }
}

/** Computes all the rows of `across` vectors, with the tallest tiles first. @inline */
function strip(
  across: Fixed,
  last: i32,
  c: Floats,
  cRow: i32,
  a: ConstFloats,
  aRow: i32,
  aStep: i32,
  b: ConstFloats,
  bRow: i32,
  rows: i32,
  depth: i32,
  start: ConstFloats | null,
  startRow: i32,
): void {
  for (const kind of unrolled(5)) {
    const height = kind === 0 ? TALLEST : 5 - kind;
    if (height === 1 || (across <= WIDEST && height * across <= 4 * WIDEST)) {
      const count = rows - (rows % height);
      if (count > 0) {
        if (LANES === 16 && height === TALLEST && across === 2 && last === HALF)
          pairedTiles(c, cRow, a, aRow, aStep, b, bRow, count, depth, start, startRow);
        else tiles(height, across, last, c, cRow, a, aRow, aStep, b, bRow, count, depth, start, startRow);
        rows -= count;
        c = skip(c, count * cRow);
        a = skip(a, count * aRow);
        if (start) start = skip(start, count * startRow);
      }
    }
  }
}

/**
 * c[rows, columns] = start + a[rows, depth] · b[depth, columns].
 * `aRow` and `aStep` move along a's rows and depth, so swapping them transposes it.
 * `start` is null for nothing, a bias with `startRow` 0, or c itself to accumulate.
 */
export function product(
  c: Floats,
  cRow: i32,
  a: ConstFloats,
  aRow: i32,
  aStep: i32,
  b: ConstFloats,
  bRow: i32,
  rows: i32,
  columns: i32,
  depth: i32,
  start: ConstFloats | null,
  startRow: i32,
): void {
  if (LANES === 1) {
    productInOneLane(c, cRow, a, aRow, aStep, b, bRow, rows, columns, depth, start, startRow);
  } else {
    const widest = rows === 1 ? WIDEST_ROW * LANES : WIDEST_COLUMNS;
    for (let column = 0; column < columns;) {
      const left = columns - column;
      // Two middling strips are faster than a wide one and a single vector.
      const isSplit = widest > 2 * LANES && left > widest && left <= widest + LANES;
      const width = Math.min(left, isSplit ? widest - LANES : widest);
      const to = skip(c, column);
      const from = start ? skip(start, column) : null;
      for (const whole of unrolled(WIDEST_ROW)) {
        const last = width - whole * LANES;
        if (last > 0 && last <= LANES)
          strip(whole + 1, last, to, cRow, a, aRow, aStep, skip(b, column), bRow, rows, depth, from, startRow);
      }
      column += width;
    }
  }
}

/** The panel holds this many rows of a transposed operand, in 16 KiB. */
const PANEL_DEPTH = 4096 / WIDEST_COLUMNS;

/** c[rows, columns] = a[rows, depth] · b[columns, depth]ᵀ. */
export function productTransposed(
  c: Floats,
  cRow: i32,
  a: ConstFloats,
  aRow: i32,
  b: ConstFloats,
  bRow: i32,
  rows: i32,
  columns: i32,
  depth: i32,
): void {
  if (LANES === 1) {
    // One lane reads along b's rows as easily as down them, so it needs no panel.
    for (let row = 0; row < rows; row++) dotRows(skip(c, row * cRow), skip(a, row * aRow), b, bRow, columns, depth);
  } else {
    const panel = floats(PANEL_DEPTH * WIDEST_COLUMNS);
    for (let column = 0; column < columns; column += WIDEST_COLUMNS) {
      const width = Math.min(columns - column, WIDEST_COLUMNS);
      const to = skip(c, column);
      for (let done = 0; done < depth; done += PANEL_DEPTH) {
        const part = Math.min(depth - done, PANEL_DEPTH);
        transposePadded(panel, WIDEST_COLUMNS, skip(b, column * bRow + done), bRow, width, part);
        product(to, cRow, skip(a, done), aRow, 1, panel, WIDEST_COLUMNS, rows, width, part, done > 0 ? to : null, cRow);
      }
    }
  }
}

/** y[rows, outputs] = x[rows, inputs] · weight[inputs, outputs] + bias. */
export function linear(
  y: Floats,
  x: ConstFloats,
  weight: ConstFloats,
  bias: ConstFloats,
  rows: i32,
  inputs: i32,
  outputs: i32,
): void {
  product(y, outputs, x, inputs, 1, weight, outputs, rows, outputs, inputs, bias, 0);
}

/** dx = dy · weightᵀ. */
export function linearBackward(
  dx: Floats,
  dy: ConstFloats,
  weight: ConstFloats,
  rows: i32,
  inputs: i32,
  outputs: i32,
): void {
  productTransposed(dx, inputs, dy, outputs, weight, outputs, rows, inputs, outputs);
}

/** dWeight (+)= xᵀ · dy. */
export function linearWeightBackward(
  dWeight: Floats,
  x: ConstFloats,
  dy: ConstFloats,
  rows: i32,
  inputs: i32,
  outputs: i32,
  accumulate: boolean,
): void {
  product(dWeight, outputs, x, 1, inputs, dy, outputs, inputs, outputs, rows, accumulate ? dWeight : null, outputs);
}
