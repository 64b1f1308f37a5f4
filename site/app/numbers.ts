export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

/** `first` to `last`, both included. */
export function range(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, i) => first + i);
}

/** Of the finite values; NaN where there are none. */
export function mean(values: number[]): number {
  const finite = values.filter(Number.isFinite);
  return finite.reduce((sum, value) => sum + value, 0) / finite.length;
}

/** The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is no less than `size`. */
export function roundStep(size: number): number {
  const steps = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(size || 1)));
  return steps.find((step) => step >= size) ?? size;
}

/** Enough decimals to show a difference of `unit` to three digits. */
export function decimalsFor(unit: number): number {
  return clamp(2 - Math.floor(Math.log10(unit)), 0, 20);
}

const formats = new Map<string, Intl.NumberFormat>();

export function formatNumber(value: number, decimals: number, signed = false): string {
  if (!Number.isFinite(value)) return "–";
  const key = `${decimals} ${signed}`;
  const format =
    formats.get(key) ??
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
      signDisplay: signed ? "exceptZero" : "negative",
    });
  formats.set(key, format);
  return format.format(value).replace("-", "−");
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 12 });

/** A mark on an axis whose marks are `step` apart. */
export function formatTick(value: number, step: number, signed: boolean): string {
  if (step >= 1e5)
    return `${signed && value > 0 ? "+" : ""}${compact.format(value)}`.replace("-", "−");
  // Steps such as 2.5 and 0.025 need one more decimal than their size suggests.
  const isQuarter = step < 10 && step.toExponential(1).startsWith("2.5");
  return formatNumber(value, decimalsFor(step * 100) + Number(isQuarter), signed);
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
}
