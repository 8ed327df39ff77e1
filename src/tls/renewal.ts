import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { BACKDATE_MS, expiryOf, type KeyPair, pairProblem, splitBundle, startOf } from './certificate.ts';

export interface Credentials {
  authority: KeyPair;
  leaf: KeyPair;
}

export interface CertificatePolicy {
  names: readonly string[];
  authorityLifetimeMs: number;
  leafLifetimeMs: number;
}

/** A new authority always comes with a new leaf. */
export interface Renewal {
  part: keyof Credentials;
  reason: string;
}

/** How long the replicas have to move to a new authority before the earlier ones stop being trusted. */
export const OVERLAP_MS = 600_000;
const MAX_AUTHORITIES = 4;

export function renewalDue(
  { authority, leaf }: Credentials,
  policy: CertificatePolicy,
  now: number,
): Renewal | undefined {
  const authorityReason =
    pairProblem(authority) ?? authorityProblem(authority) ?? ageProblem(authority, policy.authorityLifetimeMs, now);
  if (authorityReason) return { part: 'authority', reason: authorityReason };
  const leafReason =
    pairProblem(leaf) ?? leafProblem(leaf, authority, policy.names) ?? ageProblem(leaf, policy.leafLifetimeMs, now);
  return leafReason ? { part: 'leaf', reason: leafReason } : undefined;
}

/**
 * What a caBundle should hold: the Secret's authority, the one whose leaf this replica still serves, and, while the
 * first is new, whatever was trusted before, since other replicas may not have moved yet.
 */
export function bundleToTrust(published: string, authority: string, served: string | undefined, now: number): string {
  const isNew = now < startOf(authority) + BACKDATE_MS + OVERLAP_MS;
  const wanted = splitBundle([authority, served ?? '', isNew ? published : ''].join('\n'));
  const kept = [...new Set(wanted)].filter((cert) => expiryOf(cert) > now).slice(0, MAX_AUTHORITIES);
  // Sorted, so that replicas which agree on the set never rewrite each other's order.
  return kept.sort().join('');
}

function authorityProblem({ cert }: KeyPair): string | undefined {
  const { ca, publicKey } = new X509Certificate(cert);
  return ca && publicKey.asymmetricKeyType === 'rsa' ? undefined : 'it is not an RSA certificate authority';
}

function leafProblem(leaf: KeyPair, authority: KeyPair, names: readonly string[]): string | undefined {
  const certificate = new X509Certificate(leaf.cert);
  if (!certificate.verify(new X509Certificate(authority.cert).publicKey)) return 'another authority signed it';
  const missing = names.find((name) => !(isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name)));
  return missing && `it does not name ${missing}`;
}

function ageProblem({ cert }: KeyPair, lifetimeMs: number, now: number): string | undefined {
  if (startOf(cert) > now) return 'it is not valid yet';
  return expiryOf(cert) - now < lifetimeMs / 3 ? 'less than a third of its lifetime is left' : undefined;
}
