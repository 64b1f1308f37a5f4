/** What words, such as a column's name, say about time. */

const UNITS = {
  year: "year|yr|yyyy|fy|jahr|annee|ano|anno|jaar|rok",
  quarter: "quarter|qtr|q|quartal|trimestre|kwartaal",
  month: "month|mon|mo|mm|monat|mois|mes|mese|maand",
  week: "week|wk|w|ww|kw|woche|semaine|semana|settimana",
  day: "day|weekday|doy|d|dd|tag|jour|dia|giorno|dag",
  hour: "hour|hr|stunde|heure|hora|ora|uur",
  minute: "minute",
  step: "time ?step|step|time|t|period[eo]?|schritt",
};
const FILLERS =
  /\b(of (the )?\w+|number|num|no|nr|id|idx|index|iso|epi|fiscal|calendar|ending|starting|commencing)\b/g;
const PATTERNS = Object.entries(UNITS).map(
  ([unit, words]) => [unit as Unit, new RegExp(`^((${UNITS.year}) ?)?(${words})$`)] as const,
);
const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv"];
const MONTH_NAMES = LANGUAGES.flatMap((language) => {
  const { format } = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
  return Array.from({ length: 12 }, (_, month) => wordsOf(format(Date.UTC(2000, month)))[0]);
});

export type Unit = keyof typeof UNITS;

/** In lower case, with no accents: `open` and `time` for `OpenTime`. */
export function wordsOf(text: string): string[] {
  const spaced = text.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return (
    spaced
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .match(/\p{L}+/gu) ?? []
  );
}

/** What a column counts: weeks for `Week no.` and `yearweek`, and nothing for `weekly_sales`. */
export function unitOf(name: string): Unit | undefined {
  const key = wordsOf(name).join(" ").replace(FILLERS, "").trim();
  return PATTERNS.find(([, pattern]) => pattern.test(key))?.[0];
}

/** From 1. The last that is named, since a weekday comes first and `mar.` is a Tuesday too. */
export function monthIn(words: string[]): number | undefined {
  return words
    .map((word) => MONTH_NAMES.findIndex((name) => word.length > 2 && name.startsWith(word)))
    .map((place) => (place % 12) + 1)
    .findLast(Boolean);
}
