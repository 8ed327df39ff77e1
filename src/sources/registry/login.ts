export type Login =
  | { kind: 'password'; username: string; password: string }
  /** An OAuth refresh token, which the token service exchanges. */
  | { kind: 'identity-token'; token: string }
  /** A Bearer token for the registry itself. */
  | { kind: 'registry-token'; token: string };

/** Is asked only after a challenge. `host` is the one that is contacted, so a mirror's own; Docker Hub is `docker.io`. */
export type CredentialLookup = (host: string, repository: string, signal: AbortSignal) => Promise<Login | undefined>;
