// The servers that are compared, on one throwaway control plane.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { importTypeScript } from '../../scripts/lib/setup.mjs';
import { loadHarness } from '../../scripts/lib/tools.mjs';
import { post, recordedReview } from './load.mjs';

const PEPR = '.cache/pepr';
const START_TIMEOUT_MS = 60_000;
/** The flags that the image gives to Node. */
export const IMAGE_FLAGS = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(readFileSync('Dockerfile', 'utf8'))[1]).slice(1, -1);

export const BARE = {
  name: 'Bare server',
  command: ({ port, cert, key }) => ({ args: ['bench/peers/bare-server.mjs', port, cert, key] }),
  path: (route) => `/${route}`,
};

export const CMP_GUARD = {
  name: 'cmp-guard',
  command: ({ port, cert, key, kubeconfig }) => ({
    args: [
      ...IMAGE_FLAGS,
      'dist/cmp-guard.js',
      'serve',
      `--port=${port}`,
      '--metrics-port=0',
      `--kubeconfig=${kubeconfig}`,
    ],
    env: { CMP_GUARD_TLS_CERT_FILE: cert, CMP_GUARD_TLS_KEY_FILE: key, CMP_GUARD_NAMESPACES: 'argocd' },
  }),
  path: (route) => `/${route}`,
};

export const PEPR_MODULE = {
  name: 'Pepr',
  command: ({ port, cert, key, kubeconfig }) => ({
    args: [`${PEPR}/module.cjs`, port],
    env: {
      KUBECONFIG: kubeconfig,
      SSL_CERT_PATH: cert,
      SSL_KEY_PATH: key,
      PEPR_API_PATH: 'bench',
      PEPR_WATCH_MODE: 'false',
      LOG_LEVEL: 'info',
    },
  }),
  path: (route) => `/${route}/bench`,
};

/** Pepr is no dependency of the package, so it gets a folder of its own. */
export async function preparePepr(cluster) {
  if (!existsSync(`${PEPR}/node_modules/pepr`)) {
    mkdirSync(PEPR, { recursive: true });
    writeFileSync(`${PEPR}/package.json`, '{}');
    const args = ['install', '--ignore-scripts', '--no-audit', '--no-fund', 'pepr@1.1.4', 'js-yaml@4'];
    if (spawnSync('npm', args, { cwd: PEPR, stdio: 'inherit' }).status !== 0) throw new Error('Pepr did not install.');
  }
  copyFileSync('bench/peers/pepr-module.cjs', `${PEPR}/module.cjs`);
  await cluster.createNamespace('pepr-system');
  await cluster.kubectl(['apply', '-f', 'bench/peers/pepr-store.yaml']);
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd/peprstores.pepr.dev']);
}

/** Runs `work` with a control plane that holds the objects that the recorded review uses, and a way to start servers. */
export async function withServers(work) {
  const { startCluster, succeed } = await loadHarness();
  const { freePorts } = await importTypeScript('test/support/processes.ts');
  const { makeCertificates } = await importTypeScript('test/support/https.ts');
  const cluster = await startCluster();
  const children = new Set();
  const killAll = () => children.forEach((child) => child.kill('SIGKILL'));
  process.on('exit', killAll);
  try {
    await cluster.createNamespace('argocd');
    await succeed(cluster.kubectl(['apply', '-f', 'test/fixtures/review-configmap.yaml']));
    for (const name of ['ssh-known-hosts', 'tls-certs', 'gpg-keys', 'cmd-params']) {
      await succeed(cluster.kubectl(['-n', 'argocd', 'create', 'configmap', `argocd-${name}-cm`]));
    }
    await succeed(cluster.kubectl(['-n', 'argocd', 'create', 'serviceaccount', 'argocd-repo-server']));
    const { authority, leaf } = await makeCertificates();
    const [cert, key, log] = ['webhook.crt', 'webhook.key', 'server.log'].map((name) => join(cluster.directory, name));
    writeFileSync(cert, leaf.cert);
    writeFileSync(key, leaf.key);

    /** Resolves once the server has answered a review. Its log goes to a file, as it would in a container. */
    async function start({ name, command, path }) {
      const [port] = await freePorts(1);
      const { args, env } = command({ port, cert, key, kubeconfig: cluster.kubeconfig });
      const output = openSync(log, 'w');
      const started = performance.now();
      const child = spawn(process.execPath, args, {
        env: { PATH: process.env.PATH, NODE_ENV: 'production', ...env },
        stdio: ['ignore', output, output],
      });
      children.add(child);
      const at = (route) => ({ url: `https://127.0.0.1:${port}${path(route)}`, ca: authority.cert });
      const agent = new Agent({ ca: authority.cert });
      const body = JSON.stringify(recordedReview());
      while ((await post(at('validate').url, agent, body).catch(() => undefined))?.status !== 200) {
        if (child.exitCode !== null || performance.now() - started > START_TIMEOUT_MS) {
          throw new Error(`${name} did not start:\n${readFileSync(log, 'utf8').slice(-2000)}`);
        }
        await sleep(10);
      }
      const stop = async () => {
        child.kill('SIGKILL');
        await once(child, 'exit');
      };
      return { name, pid: child.pid, readyMs: performance.now() - started, at, log, stop };
    }
    await work({ cluster, start });
  } finally {
    killAll();
    await cluster.stop();
  }
}
