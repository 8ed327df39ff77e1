import { X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { expiryOf, splitBundle } from '../../src/tls/certificate.ts';
import { issueAuthority, issueLeaf } from '../../src/tls/issue.ts';
import { bundleToTrust, OVERLAP_MS, renewalDue } from '../../src/tls/renewal.ts';
import { DAY_MS } from '../support/https.ts';

const START = Date.UTC(2030, 0, 1);
const day = (count: number): number => START + count * DAY_MS;
const policy = { names: ['guard.svc'], authorityLifetimeMs: 900 * DAY_MS, leafLifetimeMs: 90 * DAY_MS };

const authority = await issueAuthority(policy.authorityLifetimeMs, START);
const successor = await issueAuthority(policy.authorityLifetimeMs, day(601));
const leaf = await issueLeaf(authority, policy.names, policy.leafLifetimeMs, START);

describe('issuing', () => {
  test('a leaf is signed by its authority, for its names only, and cannot sign', () => {
    const certificate = new X509Certificate(leaf.cert);
    expect(certificate.checkIssued(new X509Certificate(authority.cert))).toBe(true);
    expect([certificate.ca, certificate.subjectAltName]).toEqual([false, 'DNS:guard.svc']);
  });

  test('a leaf never outlives its authority', async () => {
    const late = await issueLeaf(authority, policy.names, policy.leafLifetimeMs, day(899));
    expect(expiryOf(late.cert)).toBe(day(900));
  });
});

describe('renewalDue', () => {
  const good = { authority, leaf };
  test.each([
    ['new', good, day(0)],
    ['new, on a clock that runs half an hour behind', good, day(-1 / 48)],
    ['just under two thirds old', good, day(59)],
  ])('nothing when %s', (_title, credentials, now) => {
    expect(renewalDue(credentials, policy, now)).toBeUndefined();
  });

  test.each([
    ['leaf', 'less than a third', good, day(61)],
    ['authority', 'less than a third', good, day(601)],
    ['authority', 'not valid yet', good, day(-1)],
    ['authority', 'not valid PEM', { leaf, authority: { cert: '', key: '' } }, START],
    ['authority', 'does not match', { leaf, authority: { ...authority, key: leaf.key } }, START],
    ['authority', 'not an RSA certificate authority', { leaf, authority: leaf }, START],
    ['leaf', 'not a valid, unencrypted PEM key', { authority, leaf: { ...leaf, key: 'garbage' } }, START],
    ['leaf', 'another authority signed it', { leaf, authority: successor }, day(601)],
  ])('the %s: %s', (part, reason, credentials, now) => {
    expect(renewalDue(credentials, policy, now)).toEqual({ part, reason: expect.stringContaining(reason) });
  });

  test('the leaf, when a name is added', () => {
    expect(renewalDue(good, { ...policy, names: ['guard.svc', '10.0.0.1'] }, START)?.reason).toBe(
      'it does not name 10.0.0.1',
    );
  });
});

describe('bundleToTrust', () => {
  const [old, next] = [authority.cert, successor.cert];
  const later = day(601) + OVERLAP_MS + 1000;
  test.each([
    ['a first authority', '', old, undefined, START, [old]],
    ['garbage is dropped', 'x-----BEGIN CERTIFICATE-----\nx', old, old, START, [old]],
    [
      'a new authority joins the old, even for a replica that never served it',
      old,
      next,
      undefined,
      day(601),
      [old, next],
    ],
    ['a bundle wiped during the overlap gets both back', '', next, old, day(601), [old, next]],
    ['the old one goes after the overlap', old + next, next, next, later, [next]],
    ['but not while this replica still serves it', old, next, old, later, [old, next]],
    ['unless it has expired', old, next, old, day(901), [next]],
  ])('%s', (_title, published, current, served, now, expected) => {
    expect(splitBundle(bundleToTrust(published, current, served, now))).toEqual(expected.toSorted());
  });
});
