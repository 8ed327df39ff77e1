export type Challenge = { scheme: 'basic' } | { scheme: 'bearer'; realm: string; service: string; scope: string };

// A scheme, or a parameter of the last scheme. RFC 9110, section 11.6.1.
const PART = /([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

/** The better of the challenges in a WWW-Authenticate header that can be answered. */
export function parseChallenge(header: string): Challenge | undefined {
  const schemes = new Map<string, Map<string, string>>();
  let parameters = new Map<string, string>();
  for (const [, name = '', quoted, plain] of header.matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? plain;
    if (value === undefined) schemes.set(name.toLowerCase(), (parameters = new Map()));
    else parameters.set(name.toLowerCase(), value);
  }
  const [realm, service = '', scope = ''] = ['realm', 'service', 'scope'].map((key) => schemes.get('bearer')?.get(key));
  if (realm) return { scheme: 'bearer', realm, service, scope };
  return schemes.has('basic') ? { scheme: 'basic' } : undefined;
}
