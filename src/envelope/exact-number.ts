/** The digits and exponent of a number, whichever way it is written. */
function decimalValue(number: string): string {
  const [, whole = "", fraction = "", exponent = 0] = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(number) ?? [];
  const digits = (whole + fraction).replace(/^0+/, "");
  const length = [...digits].findLastIndex((digit) => digit !== "0") + 1;
  if (length === 0) return "0";
  const trailingZeros = digits.length - length;
  return `${digits.slice(0, length)}e${Number(exponent) - fraction.length + trailingZeros}`;
}

/** Whether the number has the same value after it is parsed as a double and written again. */
export function survivesParsing(number: string): boolean {
  return Number.isFinite(Number(number)) && decimalValue(number) === decimalValue(String(Number(number)));
}
