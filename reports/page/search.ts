// This file finds the rows of a table that a reader is looking for.

/**
 * Returns the places of the `texts` that hold what is `wanted`, in either case. A number is matched whole where any text
 * has it so: "Depot 1" leaves out "Depot 10".
 */
export function findMatches(texts: string[], wanted: string): number[] {
  const literal = RegExp.escape(wanted);
  const whole = `${/^\d/.test(wanted) ? "(?<![\\d.])" : ""}${literal}${/\d$/.test(wanted) ? "(?!\\d)" : ""}`;
  const [exact, loose] = [whole, literal].map((source) => {
    const pattern = new RegExp(source, "i");
    return [...texts.keys()].filter((at) => pattern.test(texts[at]));
  });
  return exact.length > 0 ? exact : loose;
}
