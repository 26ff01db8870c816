/** The operations, element by element, that optimizers and losses are written over. */
export interface Arithmetic<T> {
  add(a: T | number, b: T | number): T;
  sub(a: T | number, b: T | number): T;
  mul(a: T | number, b: T | number): T;
  div(a: T | number, b: T | number): T;
  min(a: T | number, b: T | number): T;
  max(a: T | number, b: T | number): T;
  sqrt(a: T): T;
  abs(a: T): T;
  /** −1, 0 or 1. */
  sign(a: T): T;
}

const ARITHMETIC = ["add", "sub", "mul", "div", "min", "max", "sqrt", "abs", "sign"] as const;

/** An arithmetic in which every operation is `make` of its name. */
export function arithmeticOf<T>(
  make: (name: keyof Arithmetic<T>) => (a: T | number, b?: T | number) => T,
): Arithmetic<T> {
  return Object.fromEntries(ARITHMETIC.map((name) => [name, make(name)])) as Record<
    keyof Arithmetic<T>,
    ReturnType<typeof make>
  >;
}
