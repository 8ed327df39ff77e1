// One HTTPS server stands in for every host that a Pod downloads from. It goes by the last part of the URL.
import { once } from 'node:events';
import { appendFileSync, copyFileSync, createReadStream, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:https';
import { basename, join } from 'node:path';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { KeyPair } from '../../../src/tls/certificate.ts';
import { issueLeaf } from '../../../src/tls/issue.ts';
import { run, succeed } from '../../support/processes.ts';
import { absentProgram, writeFiles } from '../images/files.ts';
import { program } from '../machine/programs.ts';
import { NODE_ADDRESS, STORE } from '../node/layout.ts';
import { CERTIFICATE_LIFETIME_MS } from '../node/settings.ts';
import { chart } from './repository.ts';

const FOLDER = `${STORE}/downloads`;
const MISSES = '/var/log/missing-downloads.log';

export const downloadPath = (name: string): string => join(FOLDER, name);

/** The only host that wants a password. */
export const PRIVATE_HOST = 'private-charts.example.com';
export const LOGIN = { username: 'reader', password: 'example' };

/** These read their input and print one object, whatever their arguments. */
const TEMPLATE_TOOLS = ['ytt', 'tk', 'jb', 'helmfile', 'envsubst', 'render'];
const TEMPLATE_TOOL = `#!/bin/sh\ncat >/dev/null\necho '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "rendered"}}'\n`;
/** These can be downloaded, but not run. */
const ABSENT_TOOLS = ['argocd-vault-plugin', 'sops', 'ksops'];

/** The TLS in busybox wget is too old for OpenSSL's defaults. */
const OLD_CLIENTS = { ciphers: 'DEFAULT:@SECLEVEL=0', sigalgs: 'RSA-PSS+SHA256:RSA+SHA256:RSA+SHA1' };

export async function serveDownloads(authority: KeyPair): Promise<void> {
  await fillFolder();
  const contexts = new Map<string, Promise<SecureContext>>();
  const contextFor = async (host: string) =>
    createSecureContext({
      ...(await issueLeaf(authority, [host], CERTIFICATE_LIFETIME_MS, Date.now())),
      ...OLD_CLIENTS,
    });

  const server = createServer({
    ...OLD_CLIENTS,
    SNICallback(host, done) {
      if (!contexts.has(host)) contexts.set(host, contextFor(host));
      contexts.get(host)!.then((context) => done(null, context), done);
    },
  });
  server.on('request', ({ url = '', headers, socket }, response) => {
    const file = fileFor(url);
    if (
      headers.host === PRIVATE_HOST &&
      headers.authorization !== `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`
    ) {
      response.writeHead(401).end();
    } else if (headers.host !== PRIVATE_HOST && headers.authorization) {
      // A password for the private host must reach no other.
      response.writeHead(400).end();
    } else if (file) {
      createReadStream(file).pipe(response.writeHead(200, { 'content-length': statSync(file).size }));
    } else {
      appendFileSync(MISSES, `${Date.now()} ${socket.remoteAddress} https://${headers.host}${url}\n`);
      response.writeHead(404).end();
    }
  });
  await once(server.listen(443, NODE_ADDRESS).unref(), 'listening');
}

/** The first URL that a Pod asked for in vain. The time tells it from an earlier Pod with its address. */
export function missedDownload(podAddress: string | undefined, since: number): string | undefined {
  const misses = existsSync(MISSES) ? readFileSync(MISSES, 'utf8').split('\n') : [];
  return misses
    .map((line) => line.split(' '))
    .find(([time, from]) => from === podAddress && Number(time) >= since)?.[2];
}

/** yq_linux_amd64 is yq, and helm-v3.18.0-linux-amd64.tar.gz is helm.tar.gz. */
function fileFor(url: string): string | undefined {
  const last = basename(url.split('?')[0]!);
  const tool = last.replace(/[-_.](v?\d|linux|tar|tgz).*/i, '');
  return [last, /\.(tar\.gz|tgz)$/.test(last) ? `${tool}.tar.gz` : tool]
    .map((name) => join(FOLDER, name))
    .find((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

async function fillFolder(): Promise<void> {
  writeFiles(FOLDER, Object.fromEntries(TEMPLATE_TOOLS.map((name) => [name, TEMPLATE_TOOL])), 0o755);
  writeFiles(FOLDER, Object.fromEntries(ABSENT_TOOLS.map((name) => [name, absentProgram(name)])), 0o755);
  for (const name of ['yq', 'kustomize']) copyFileSync(program(name), join(FOLDER, name));
  mkdirSync(join(FOLDER, 'linux-amd64'));
  copyFileSync(program('helm', 'helm3'), join(FOLDER, 'linux-amd64/helm'));
  writeFiles(join(FOLDER, 'service'), chart('service'));

  const inFolder = (command: string, ...args: string[]) => succeed(run(command, args, { cwd: FOLDER }));
  await inFolder(program('helm', 'helm3'), 'package', 'service');
  await inFolder(program('helm', 'helm3'), 'repo', 'index', '.');
  for (const [name, member] of Object.entries({ helm: 'linux-amd64', kustomize: 'kustomize', helmfile: 'helmfile' })) {
    await inFolder('tar', '--use-compress-program=gzip -1', '-cf', `${name}.tar.gz`, member);
  }
}
