import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { dig, type Fields, isMap, mapOf, textOf } from '../../model/fields.ts';
import { matchesWildcard } from '../../text/wildcard.ts';
import { askHelper } from './credential-helper.ts';
import { codeOf, ImageReadError } from './error.ts';
import { jsonIn } from './json.ts';
import type { CredentialLookup, Login } from './login.ts';
import { canonicalHost, DOCKER_HUB } from './name.ts';

const DOCKER_HUB_KEY = 'https://index.docker.io/v1/';

/** The logins of `docker login`. This follows docker/cli, cli/config/configfile/file.go. */
export function dockerLogins(environment: NodeJS.ProcessEnv): CredentialLookup {
  return async (host, _repository, signal) => {
    const key = host === DOCKER_HUB ? DOCKER_HUB_KEY : host;
    const given = loginIn(dig(jsonIn(environment.DOCKER_AUTH_CONFIG ?? ''), 'auths', key));
    if (given) return given;
    const folder = environment.DOCKER_CONFIG || join(environment.HOME || homedir(), '.docker');
    const config = await readConfig(join(folder, 'config.json'));
    // An empty name in credHelpers turns credsStore off for that host.
    const helper = textOf(dig(config, 'credHelpers', key) ?? config.credsStore);
    if (helper) return askHelper(helper, key, environment, signal);
    const auths = mapOf(config.auths);
    const spelling = Object.hasOwn(auths, key) ? key : Object.keys(auths).find((each) => placeOf(each).host === host);
    return spelling === undefined ? undefined : loginIn(auths[spelling]);
  };
}

/**
 * The logins in a mounted pull Secret. A key may have wildcards and a path, and the most specific one wins.
 * This follows Kubernetes, pkg/credentialprovider/keyring.go.
 */
export function pullSecretLogins(file: string): CredentialLookup {
  return async (host, repository) => {
    const matching = Object.entries(mapOf((await readConfig(file)).auths))
      .map(([key, entry]) => ({ ...placeOf(key), login: loginIn(entry) }))
      .filter((each) => each.login && matchesHost(each.host, host) && repository.startsWith(each.path))
      .sort((a, b) => (a.host + a.path < b.host + b.path ? 1 : -1));
    return matching[0]?.login;
  };
}

async function readConfig(file: string): Promise<Fields> {
  let text: string;
  try {
    text = await readFile(file, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return {};
    throw new ImageReadError(`${file} could not be read (${codeOf(error)})`);
  }
  const config = text.trim() === '' ? {} : jsonIn(text);
  if (!isMap(config)) throw new ImageReadError(`${file} is not a JSON object`);
  return config;
}

/** A key of `auths` may be a URL, and then `/v1/` or `/v2/` is no part of the repository. */
function placeOf(key: string): { host: string; path: string } {
  const [host = '', ...path] = key.replace(/^https?:\/\//, '').split('/');
  return { host: canonicalHost(host.replace(/:443$/, '')), path: path.join('/').replace(/^v[12]\//, '') };
}

/** A wildcard stays within one label, and never covers a port. */
function matchesHost(pattern: string, host: string): boolean {
  const portIn = (text: string): string | undefined => /:[^:\]]*$/.exec(text)?.[0];
  const [wanted, labels] = [pattern.split('.'), host.split('.')];
  return (
    portIn(pattern) === portIn(host) &&
    wanted.length === labels.length &&
    wanted.every((label, at) => matchesWildcard(label, labels[at] ?? ''))
  );
}

function loginIn(entry: unknown): Login | undefined {
  const field = (name: string): string => textOf(dig(entry, name));
  if (field('registrytoken')) return { kind: 'registry-token', token: field('registrytoken') };
  if (field('identitytoken')) return { kind: 'identity-token', token: field('identitytoken') };
  const pair = /^([^:]+):(.*)$/s.exec(Buffer.from(field('auth'), 'base64').toString());
  const [, username = field('username'), password = field('password')] = pair ?? [];
  return username ? { kind: 'password', username, password } : undefined;
}
