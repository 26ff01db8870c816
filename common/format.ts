// These functions write numbers and names as people read them.

/** Spells out control and direction characters, so that a meter's name cannot drive a terminal. Line breaks stay. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounds to three significant digits. */
export function rounded(value: number): string {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e6 || size < 1e-4) return value.toExponential(2);
  return size >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
}

/** Writes one decimal, without a minus on zero. */
export function tenths(value: number): string {
  return Math.abs(value) >= 1e5 ? value.toExponential(1) : value.toFixed(1).replace(/^-(0\.0)$/, "$1");
}

/** An end that rounds to zero keeps a digit, since its sign says whether the interval leaves out zero. */
export function formatIntervalEnd(value: number): string {
  return value !== 0 && Math.abs(value) < 0.05 ? `${Number(value.toPrecision(1))}` : tenths(value);
}

export function formatInterval({ low, high }: Record<"low" | "high", number | null>): string | undefined {
  return low === null || high === null ? undefined : `${formatIntervalEnd(low)} to ${formatIntervalEnd(high)}`;
}

/** Sizes are rounded up, so that a need which is copied into `--budget` fits. */
export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e7 ? `${Math.ceil(bytes / 1e2) / 10} kB` : `${Math.ceil(bytes / 1e5) / 10} MB`;
}

export function formatSeconds(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 100) return `${whole} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 100 ? `${minutes} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Writes a count, which may be a mean over cells. */
export function fewDigits(count: number): string {
  return `${Number(count.toFixed(1))}`;
}

export function formatFirmware(firmware: Record<string, number>): string {
  const kinds = Object.entries(firmware);
  return kinds.map(([name, count]) => (kinds.length > 1 ? `${name} (${fewDigits(count)})` : name)).join(", ");
}

/** Spells a setting's name as a command-line flag. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Writes a schedule or a strategy, as in `every:7`. */
export function formatSchedule({ name, parameter }: { name: string; parameter: number }): string {
  return `${name}:${parameter}`;
}

/** Quotes text so that a POSIX shell takes it for one word. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Drops the items that a condition left out, as in `compact([first, isWanted && second])`. */
export function compact<Item>(items: (Item | false | 0 | "" | null | undefined)[]): Item[] {
  return items.filter(Boolean) as Item[];
}
