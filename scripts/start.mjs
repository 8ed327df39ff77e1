// Serves on loopback with certificates in certs/. Arguments go to `cmp-guard serve`.
import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { importTypeScript, installAndBuild } from './lib/setup.mjs';

const DAY_MS = 86_400_000;

installAndBuild();
if (needsCertificates()) await makeCertificates();

const files = ['--tls-cert-file=certs/tls.crt', '--tls-key-file=certs/tls.key'];
const server = spawn(process.execPath, ['dist/cmp-guard.js', 'serve', ...files, ...process.argv.slice(2)], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => server.kill(signal));
server.on('close', (code) => (process.exitCode = code ?? 0));

for await (const line of createInterface({ input: server.stdout })) {
  console.log(line);
  if (line.endsWith('"msg":"listening"}')) printExample(JSON.parse(line).port);
}

/** Files that someone else put there are left alone, even when they have expired. */
function needsCertificates() {
  if (!existsSync('certs/tls.crt')) return !existsSync('certs/tls.key');
  try {
    const { issuer, validTo } = new X509Certificate(readFileSync('certs/tls.crt'));
    return issuer.startsWith('CN=cmp-guard CA') && Date.parse(validTo) < Date.now() + DAY_MS;
  } catch {
    return false; // serve says what is wrong with it
  }
}

async function makeCertificates() {
  const { issueAuthority, issueLeaf } = await importTypeScript('src/tls/issue.ts');
  const authority = await issueAuthority(365 * DAY_MS, Date.now());
  const leaf = await issueLeaf(authority, ['localhost', '127.0.0.1', '::1'], 365 * DAY_MS, Date.now());
  writeFileSync('certs/ca.crt', authority.cert);
  writeFileSync('certs/tls.key', leaf.key, { mode: 0o600 });
  writeFileSync('certs/tls.crt', leaf.cert);
  console.log('Made certs/ca.crt, certs/tls.crt and certs/tls.key.');
}

function printExample(port) {
  console.log(`
cmp-guard is serving. To get a denial, run this from the project's folder in another terminal:

  curl -sS --cacert certs/ca.crt -H 'Content-Type: application/json' -d @examples/review.json https://127.0.0.1:${port}/validate
`);
}
