import { writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { dockerLogins, pullSecretLogins } from '../../src/sources/registry/credentials.ts';
import type { CredentialLookup, Login } from '../../src/sources/registry/login.ts';
import { fileWriter, scratchFolder } from '../support/processes.ts';
import { causeOf, newReader, newRegistry, readerOf, readImage } from './readers.ts';
import type { Registry } from './registry.ts';
import { archive, file } from './tar.ts';

const PASSWORD: Login = { kind: 'password', username: 'ann', password: 'hun:ter2' };
const AUTH = Buffer.from('ann:hun:ter2').toString('base64');
const always = (login?: Login): { credentials: CredentialLookup } => ({ credentials: async () => login });
const sentTo = ({ requests }: Registry) => [...new Set(requests.map(({ headers }) => headers.authorization))];

async function guarded(challenge: string, accepts: (request: IncomingMessage) => boolean): Promise<Registry> {
  const registry = await newRegistry();
  registry.image([archive([file('a')])]);
  registry.hook = (request, response) =>
    !accepts(request) && response.writeHead(401, { 'www-authenticate': challenge }).end(request.headers.authorization);
  return registry;
}

const withPassword = () => guarded('Basic realm="x"', ({ headers }) => headers.authorization === `Basic ${AUTH}`);

/** A registry, and on another port its token service, which gives a new token each time. */
async function withTokens(grants: (request: IncomingMessage, body: string) => boolean = () => true) {
  const service = await newRegistry();
  const valid = new Set<string | undefined>();
  service.hook = async (request, response) => {
    if (!grants(request, await text(request))) return response.writeHead(401).end();
    const token = `token-${service.requests.length}`;
    valid.add(`Bearer ${token}`);
    return response.end(JSON.stringify({ [request.method === 'POST' ? 'access_token' : 'token']: token }));
  };
  const challenge = `Bearer realm="${service.url}/token?a=b",service="mine"`;
  const registry = await guarded(challenge, ({ headers }) => valid.has(headers.authorization));
  return { registry, service, valid };
}

describe('challenges', () => {
  test('Basic: the login is for the host that is contacted, and is sent only after the challenge', async () => {
    const registry = await withPassword();
    const asked: string[][] = [];
    const credentials: CredentialLookup = async (host, repository) => (asked.push([host, repository]), PASSWORD);
    expect((await readImage(readerOf(registry, { credentials }), 'team/app')).entries.has('/a')).toBe(true);
    expect(asked).toEqual([[registry.host, 'team/app']]);
    expect(sentTo(registry)).toEqual([undefined, `Basic ${AUTH}`]);
  });

  test.each<[Login | undefined, string]>([
    [undefined, 'no login for it was found'],
    [{ ...PASSWORD, password: 'wrong' }, 'refused the login'],
    [{ kind: 'identity-token', token: 'x' }, 'the login for it has no password'],
  ])('Basic with %j', async (login, cause) => {
    const registry = await withPassword();
    expect(await causeOf(readImage(readerOf(registry, always(login))))).toBe(
      `${registry.host} answered 401, and ${cause}`,
    );
  });

  test('Bearer: the password goes to the token service only, once for many calls', async () => {
    const { registry, service } = await withTokens(({ headers }) => headers.authorization === `Basic ${AUTH}`);
    const reader = readerOf(registry, always(PASSWORD));
    await Promise.all([readImage(reader), readImage(reader), readImage(reader)]);
    expect(service.requests.map(({ path }) => decodeURIComponent(path))).toEqual([
      '/token?a=b&service=mine&scope=repository:library/app:pull',
    ]);
    expect(sentTo(registry)).toEqual([undefined, 'Bearer token-1']);
    expect(await causeOf(readImage(readerOf(registry)))).toBe(
      `the token service ${service.host} of ${registry.host} answered 401, and no login for it was found`,
    );
  });

  test('Bearer: an identity token is exchanged, and a registry token is used as it is', async () => {
    const { registry, service, valid } = await withTokens((_request, body) =>
      body.startsWith('grant_type=refresh_token&refresh_token=secret&'),
    );
    await readImage(readerOf(registry, always({ kind: 'identity-token', token: 'secret' })));
    valid.add('Bearer direct');
    await readImage(readerOf(registry, always({ kind: 'registry-token', token: 'direct' })));
    expect(service.requests.map(({ method }) => method)).toEqual(['POST']);
  });

  test.each([401, 403])('a token that is refused with %i is renewed', async (status) => {
    const { registry, valid } = await withTokens();
    const reader = readerOf(registry);
    await reader.resolve('app');
    valid.clear();
    const { hook } = registry;
    registry.hook = (request, response) =>
      status === 403 && request.headers.authorization === 'Bearer token-1'
        ? response.writeHead(403).end()
        : hook(request, response);
    await readImage(reader);
    expect(sentTo(registry).at(-1)).toBe('Bearer token-2');
  });

  test.each(['secret', '{}', '{"token":"sec\\nret"}'])('the token answer %s is not quoted', async (body) => {
    const { registry, service } = await withTokens();
    service.hook = (_request, response) => response.end(body);
    expect(await causeOf(readImage(readerOf(registry)))).toBe(`the answer of ${service.host} holds no usable token`);
  });

  test('a lookup that fails is named only if the image needs a login', async () => {
    const credentials = () => Promise.reject(new Error('the helper broke'));
    expect((await readImage(readerOf((await withTokens()).registry, { credentials }))).entries.size).toBe(2);
    expect(await causeOf(readImage(readerOf(await withPassword(), { credentials })))).toMatch(
      /401, and the helper broke$/,
    );
  });
});

describe('redirects', () => {
  /** The registry wants a password, and sends requests for blobs on. */
  async function withStorage(own = false) {
    const registry = await withPassword();
    const storage = own ? registry : await newRegistry();
    for (const [id, bytes] of registry.contents) storage.contents.set(id, bytes);
    const { hook } = registry;
    registry.hook = (request, response) => {
      if (request.url!.startsWith('/storage/')) return false;
      const location = `${storage.url}/storage/${request.url!.split('/').at(-1)}?signature=sesame`;
      return (
        hook(request, response) || (request.url!.includes('/blobs/') && response.writeHead(307, { location }).end())
      );
    };
    return { registry, storage };
  }

  test.each([false, true])('no credential follows one (to the same host: %s)', async (own) => {
    const { registry, storage } = await withStorage(own);
    await readImage(readerOf(registry, always(PASSWORD)));
    const stored = storage.requests.filter(({ path }) => path.startsWith('/storage/'));
    expect(stored.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  test("another host's challenge is not answered, and its signed URL is not printed", async () => {
    const { registry, storage } = await withStorage();
    storage.hook = ({ url }, response) => response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end(url);
    expect(await causeOf(readImage(readerOf(registry, always(PASSWORD))))).toBe(`${storage.host} answered 401`);
    expect(sentTo(storage)).toEqual([undefined]);
  });

  test("the registry's own challenge after a redirect is answered", async () => {
    const { registry } = await withStorage(true);
    const { hook } = registry;
    registry.hook = (request, response) =>
      request.headers.authorization
        ? hook(request, response)
        : response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end();
    expect((await readImage(readerOf(registry, always(PASSWORD)))).entries.has('/a')).toBe(true);
  });

  test.each<Login>([PASSWORD, { kind: 'identity-token', token: 'secret' }])(
    'a token service cannot pass a login of the kind $kind on',
    async (login) => {
      const { registry, service } = await withTokens();
      const other = await newRegistry();
      service.hook = (_request, response) => response.writeHead(307, { location: other.url }).end();
      expect(await causeOf(readImage(readerOf(registry, always(login))))).toMatch(/answered (404|307)$/);
      expect(other.requests.filter(({ method, headers }) => method === 'POST' || headers.authorization)).toEqual([]);
    },
  );

  test('a loop ends', async () => {
    const registry = await newRegistry();
    registry.hook = (_request, response) => response.writeHead(302, { location: '/again' }).end();
    expect(await causeOf(readImage(readerOf(registry)))).toBe(`${registry.host} redirected more than 10 times`);
  });

  test('only allowed hosts are contacted, and the missing one is named', async () => {
    const { registry, storage } = await withStorage();
    const tokens = await withTokens();
    const read = (from: Registry, ...allowed: Registry[]) =>
      readImage(newReader({ allowedHosts: allowed.map(({ host }) => host), ...always(PASSWORD) }), `${from.host}/app`);
    const missing = ({ host }: Registry) => `the host ${host} is not in images.registries`;
    let connections = 0;
    for (const { server } of [storage, tokens.service]) server.on('connection', () => connections++);

    expect(await causeOf(read(storage, registry))).toBe(missing(storage));
    expect(await causeOf(read(registry, registry))).toBe(missing(storage));
    expect(await causeOf(read(tokens.registry, tokens.registry))).toBe(missing(tokens.service));
    expect(await causeOf(readImage(readerOf(storage, { allowedHosts: [] })))).toBe(missing(storage));
    expect(connections).toBe(0);
    expect((await read(registry, registry, storage)).entries.has('/a')).toBe(true);
  });
});

describe('where logins are found', () => {
  const find = (lookup: CredentialLookup, host = 'example.com', repository = 'team/app') =>
    lookup(host, repository, new AbortController().signal);

  function dockerWith(config: object | string, helpers: Record<string, string> = {}, more = {}): CredentialLookup {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'config.json'), typeof config === 'string' ? config : JSON.stringify(config));
    for (const [name, script] of Object.entries(helpers))
      writeFileSync(join(folder, `docker-credential-${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return dockerLogins({ DOCKER_CONFIG: folder, PATH: folder, ...more });
  }

  test.each([
    ['example.com', { 'example.com': { auth: AUTH } }, PASSWORD],
    ['example.com', { 'https://example.com/v2/': { username: 'ann', password: 'hun:ter2' } }, PASSWORD],
    ['docker.io', { 'https://index.docker.io/v1/': { auth: AUTH } }, PASSWORD],
    ['example.com', { 'example.com': { auth: AUTH, identitytoken: 't' } }, { kind: 'identity-token', token: 't' }],
    ['example.com', { 'example.com': {} }, undefined],
    ['example.com', { 'example.com:5000': { auth: AUTH }, 'a.example.com': { auth: AUTH } }, undefined],
  ])('%s in the auths %j', async (host, auths, expected) => {
    expect(await find(dockerWith({ auths }), host)).toEqual(expected);
  });

  test('DOCKER_AUTH_CONFIG comes first, and a home with no config has no login', async () => {
    const DOCKER_AUTH_CONFIG = JSON.stringify({ auths: { 'example.com': { auth: AUTH } } });
    expect(await find(dockerWith({ credsStore: 'none' }, {}, { DOCKER_AUTH_CONFIG }))).toEqual(PASSWORD);
    expect(await find(dockerLogins({ HOME: scratchFolder() }))).toBeUndefined();
  });

  test('credHelpers wins over credsStore, which wins over auths', async () => {
    const lookup = dockerWith(
      {
        auths: { 'example.com': { auth: AUTH }, 'plain.example.com': { auth: AUTH } },
        credsStore: 'store',
        credHelpers: { 'own.example.com': 'own', 'plain.example.com': '' },
      },
      {
        store: 'read -r server; echo "{\\"Username\\":\\"$1\\",\\"Secret\\":\\"$server\\"}"',
        own: `echo '{"Username":"<token>","Secret":"t"}'`,
      },
    );
    expect(await find(lookup)).toEqual({ kind: 'password', username: 'get', password: 'example.com' });
    expect(await find(lookup, 'docker.io')).toMatchObject({ password: 'https://index.docker.io/v1/' });
    expect(await find(lookup, 'own.example.com')).toEqual({ kind: 'identity-token', token: 't' });
    expect(await find(lookup, 'plain.example.com')).toEqual(PASSWORD);
  });

  test('a helper that fails is named, and what it prints is not', async () => {
    const ask = (script: string, credsStore = 'x') => find(dockerWith({ credsStore }, { x: script }));
    expect(await ask('echo credentials not found in native keychain; exit 1')).toBeUndefined();
    expect(await causeOf(ask('echo secret; echo secret >&2; exit 3'))).toBe(
      'the credential helper docker-credential-x failed (3)',
    );
    expect(await causeOf(ask('echo secret'))).toBe('the credential helper docker-credential-x printed no JSON');
    expect(await causeOf(ask('', 'y'))).toBe('the credential helper docker-credential-y was not found');
    expect(await causeOf(ask('', '../x'))).toBe('"../x" is not the name of a credential helper');
    expect(await causeOf(find(dockerWith('{"auths": secret')))).toMatch(/config\.json is not a JSON object$/);
  });

  test('a pull Secret gives its most specific login, is read afresh, and runs no helper', async () => {
    const write = fileWriter(scratchFolder());
    const keys = ['*.example.com', 'a.example.com', 'https://a.example.com/v2/team', 'https://index.docker.io/v1/'];
    const auths = Object.fromEntries(keys.map((key) => [key, { username: key, password: 'x' }]));
    const lookup = pullSecretLogins(write('secret', JSON.stringify({ auths, credsStore: 'none' })));
    const keyFor = async (host: string, repository?: string) =>
      ((await find(lookup, host, repository)) as { username?: string } | undefined)?.username;
    expect(await keyFor('b.example.com')).toBe(keys[0]);
    expect(await keyFor('a.example.com', 'other/app')).toBe(keys[1]);
    expect(await keyFor('a.example.com')).toBe(keys[2]);
    expect(await keyFor('docker.io')).toBe(keys[3]);
    for (const host of ['example.com', 'c.b.example.com', 'b.example.com:5000'])
      expect(await keyFor(host)).toBeUndefined();
    write('secret', JSON.stringify({ auths: { 'example.com': { auth: AUTH } } }));
    expect(await find(lookup)).toEqual(PASSWORD);
  });
});
