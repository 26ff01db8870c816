// A sheet holds rows of one or more meters' readings as a file gave them, before their times are settled.

/** A wide block of this many rows stays in the cache while it is filled. A power of two would crowd the cache. */
export const BLOCK_ROWS = 120;

export class Sheet {
  readonly ids: string[];
  length = 0;
  /** For each row, this holds its moment and then its line. */
  #places = new Float64Array(2 * BLOCK_ROWS);
  /** Each block is [meters, rows]. */
  readonly #blocks: Float64Array[] = [];

  constructor(ids: string[]) {
    this.ids = ids;
  }

  /** Returns the room for the row's readings, which lie `BLOCK_ROWS` apart. */
  addRow(moment: number, line: number): Float64Array {
    const row = this.length % BLOCK_ROWS;
    if (row === 0) this.#blocks.push(new Float64Array(this.ids.length * BLOCK_ROWS));
    if (2 * this.length === this.#places.length) {
      const larger = new Float64Array(2 * Math.ceil(1.5 * this.length));
      larger.set(this.#places);
      this.#places = larger;
    }
    this.#places[2 * this.length] = moment;
    this.#places[2 * this.length++ + 1] = line;
    return this.#blocks[this.#blocks.length - 1].subarray(row);
  }

  /** Returns the number that stands for the row's time. The file's `Clock` knows what it means. */
  moment(row: number): number {
    return this.#places[2 * row];
  }

  line(row: number): number {
    return this.#places[2 * row + 1];
  }

  /** Computes a number for each row. */
  mapRows(make: (row: number) => number): Float64Array {
    const made = new Float64Array(this.length);
    for (let row = 0; row < made.length; row++) made[row] = make(row);
    return made;
  }

  column(meter: number): Float64Array {
    const readings = new Float64Array(this.#blocks.length * BLOCK_ROWS);
    let filled = 0;
    for (const block of this.#blocks)
      for (let at = meter * BLOCK_ROWS; at < (meter + 1) * BLOCK_ROWS; at++) readings[filled++] = block[at];
    return readings.subarray(0, this.length);
  }

  row(row: number): number[] {
    const block = this.#blocks[Math.floor(row / BLOCK_ROWS)];
    return this.ids.map((_, meter) => block[meter * BLOCK_ROWS + (row % BLOCK_ROWS)]);
  }

  hasFractions(): boolean {
    return this.#blocks.some((block) => block.some((reading) => reading % 1 !== 0 && !Number.isNaN(reading)));
  }
}
