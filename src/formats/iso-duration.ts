// ISO 8601 durations (`PT0.5S`, `P1DT12H`), which Knative uses in a DeliverySpec. They are never negative here.

const DAY_MS = 86_400_000;
const YEAR_MS = 365.2425 * DAY_MS;

/** The length of each part, in the order of the pattern's groups. A year and a month have their average lengths. */
const PARTS_MS = [YEAR_MS, YEAR_MS / 12, 7 * DAY_MS, DAY_MS, 3_600_000, 60_000, 1_000];

function parts(designators: string[]): string {
  return designators.map((designator) => String.raw`(?:(\d+(?:[.,]\d+)?)${designator})?`).join('');
}

/** Every part is optional, so this also matches `P` and `P1DT`. A duration may not end in either letter. */
export const ISO_DURATION = new RegExp(`^P${parts(['Y', 'M', 'W', 'D'])}(?:T${parts(['H', 'M', 'S'])})?$`);

/** Whole milliseconds, rounded up so that only zero gives zero; or undefined if the text is no such duration. */
export function parseIsoDurationMs(text: string): number | undefined {
  const match = ISO_DURATION.exec(text);
  if (match === null || /[PT]$/.test(text)) return undefined;
  const totalMs = PARTS_MS.reduce(
    (sum, partMs, index) => sum + partMs * Number(match[index + 1]?.replace(',', '.') ?? 0),
    0,
  );
  // In floating point 1.1 s is a hair over 1,100 ms, which must not round up to 1,101.
  return Math.ceil(Number(totalMs.toPrecision(15)));
}
