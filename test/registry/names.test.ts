import { expect, test } from 'vitest';
import { parseChallenge } from '../../src/sources/registry/challenge.ts';
import { nextUrl, type Route } from '../../src/sources/registry/fetch.ts';
import { isListed } from '../../src/sources/registry/hosts.ts';
import { parseImageName } from '../../src/sources/registry/name.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;

test.each([
  ['busybox', 'docker.io', 'library/busybox', 'latest', undefined],
  ['alpine/k8s:1.30', 'docker.io', 'alpine/k8s', '1.30', undefined],
  ['index.docker.io/alpine:3', 'docker.io', 'library/alpine', '3', undefined],
  ['localhost/app', 'localhost', 'app', 'latest', undefined],
  ['localhost:5000', 'docker.io', 'library/localhost', '5000', undefined],
  ['Registry.Example.com:5000/a/b__c/d-e:V_1', 'registry.example.com:5000', 'a/b__c/d-e', 'V_1', undefined],
  ['[::1]:5000/app', '[::1]:5000', 'app', 'latest', undefined],
  [`example.com/app:1@${DIGEST}`, 'example.com', 'app', '1', DIGEST],
])('parses the reference %s', (reference, host, repository, tag, digest) => {
  expect(parseImageName(reference)).toEqual({ host, repository, tag, digest });
});

test.each([
  '',
  'App',
  'app:',
  'app:1\n',
  'app@sha256:abc',
  'app@md5:d41d8cd98f00b204e9800998ecf8427e',
  'https://example.com/app',
  'user:secret@example.com/app',
  'example.com/../app',
  'example.com/app?x=1',
  'example.com#.other.com/app',
  'example.com:99999/app',
  'example.com/${NAME}:1',
  `example.com/${'a'.repeat(300)}`,
])('refuses the reference %j', (reference) => {
  expect(() => parseImageName(reference)).toThrow(/is not a valid image reference$/);
});

test.each([
  ['example.com', 'https://example.com', true],
  ['Example.com:443', 'https://example.com', true],
  ['example.com', 'https://example.com:8443', false],
  ['example.com:8443', 'https://example.com:8443', true],
  ['example.com:8443', 'https://example.com', false],
  ['example.com', 'https://a.example.com', false],
  ['*.example.com', 'https://a.b.example.com', true],
  ['*.example.com', 'https://example.com', false],
  ['*.example.com', 'https://notexample.com', false],
  ['*.example.com', 'https://a.example.com.other.org', false],
  ['*', 'https://example.com', false],
  ['[::1]', 'https://[::1]', true],
  ['docker.io', 'https://registry-1.docker.io', true],
  ['docker.io', 'https://auth.docker.io', false],
])('the entry %s covers %s: %s', (entry, url, expected) => {
  expect(isListed([entry], new URL(url))).toBe(expected);
});

test.each([
  ['https://a.example.com', 'https://b.example.com/x', true],
  ['https://a.example.com', 'http://a.example.com/x', false],
  ['https://a.example.com', 'http://127.0.0.1/x', false],
  ['https://a.example.com', 'file:///etc/passwd', false],
  ['http://mirror.example.com', 'http://storage.example.com/x', true],
  ['http://127.0.0.1:5000', 'http://localhost:5001/x', true],
  ['http://127.0.0.1:5000', 'http://storage.example.com/x', false],
])('%s may lead to %s: %s', (from, to, allowed) => {
  const follow = () => nextUrl({ registry: new URL(from) } as Route, to, new URL(from)).href;
  if (allowed) expect(follow()).toBe(to);
  else expect(follow).toThrow(/pointed to/);
});

test.each([
  ['Basic realm="Registry Realm"', { scheme: 'basic' }],
  [
    'Bearer realm="https://a/token",service="a b",scope="repository:x:pull,push"',
    { scheme: 'bearer', realm: 'https://a/token', service: 'a b', scope: 'repository:x:pull,push' },
  ],
  [
    'basic realm="x", BEARER Realm=https://a/t?b=c, service="\\"q\\""',
    { scheme: 'bearer', realm: 'https://a/t?b=c', service: '"q"', scope: '' },
  ],
  ['Bearer error="invalid_token"', undefined],
  ['Negotiate', undefined],
])('parses the challenge %s', (header, expected) => {
  expect(parseChallenge(header)).toEqual(expected);
});
