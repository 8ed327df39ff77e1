import { execFile } from 'node:child_process';
import { dig, textOf } from '../../model/fields.ts';
import { quote } from '../../text/quote.ts';
import { ImageReadError } from './error.ts';
import { jsonIn } from './json.ts';
import type { Login } from './login.ts';

// This follows docker/cli, cli/config/credentials/native_store.go.

const NOT_FOUND = 'credentials not found in native keychain';
const TOKEN_USERNAME = '<token>';

/** Runs `docker-credential-NAME get`. What it prints is never shown, as it may hold the secret. */
export async function askHelper(
  name: string,
  server: string,
  environment: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Login | undefined> {
  if (!/^[\w.-]+$/.test(name)) throw new ImageReadError(`${quote(name)} is not the name of a credential helper`);
  const program = `docker-credential-${name}`;
  const output = await new Promise<string | undefined>((resolve, reject) => {
    const child = execFile(program, ['get'], { env: environment, signal }, (error, stdout) => {
      if (!error) return resolve(stdout);
      if (stdout.trim() === NOT_FOUND) return resolve(undefined);
      const cause = error.code === 'ENOENT' ? 'was not found' : `failed (${error.code ?? error.signal})`;
      reject(new ImageReadError(`the credential helper ${program} ${cause}`));
    });
    // It may exit without reading.
    child.stdin?.on('error', () => undefined).end(server);
  });
  if (output === undefined) return undefined;
  const answer = jsonIn(output);
  if (answer === undefined) throw new ImageReadError(`the credential helper ${program} printed no JSON`);
  const [username, secret] = [textOf(dig(answer, 'Username')), textOf(dig(answer, 'Secret'))];
  if (!secret) return undefined;
  return username === TOKEN_USERNAME
    ? { kind: 'identity-token', token: secret }
    : { kind: 'password', username, password: secret };
}
