const KIB = 1024;

/** Far above real use, and low enough that no input holds the event loop. Listed in docs/limits.md. */
export const LIMITS = {
  fileBytes: 64 * KIB * KIB,
  yamlDepth: 100,
  /** Values in one document of a file, with its aliases expanded. */
  documentValues: 2_000_000,
  /** Values in one plugin.yaml, with its aliases expanded. */
  definitionValues: 20_000,
  scriptText: 64 * KIB,
  shellDepth: 40,
  /** Characters of distinct plugin definitions and scripts, for one workload or ConfigMap. */
  sourceText: 256 * KIB,
  /** Commands, words and file lookups followed for one workload or ConfigMap. */
  steps: 30_000,
  /** The same two for one review as a whole, with the objects that it reads, the old object and all rounds of lookups. */
  reviewText: 320 * KIB,
  reviewSteps: 60_000,
  /** In one ConfigMap. */
  definitions: 500,
  /** For one object. */
  findings: 1000,
  containers: 128,
  /** Volumes of one pod; mounts, variables or arguments of one container. */
  listItems: 1000,
  /** Applications counted for one warning. Counting them all can take longer than a review may. */
  countedApplications: 500,
  /** Characters of an error text for `why`. */
  errorText: 256 * KIB,
  lookups: 256,
  lookupRounds: 8,
} as const;

/** The input is too large to analyse, which does not prove it broken. */
export class LimitError extends Error {
  /** Where the YAML document that is too large starts in its file. */
  offset = 0;

  constructor(what: string, limit: number) {
    super(`${what} exceeds the limit of ${limit.toLocaleString('en-US')}`);
  }
}
