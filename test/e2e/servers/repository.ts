// The Git repository that every Application is pointed at. It has something for each common kind of plugin to render.
import { run, succeed } from '../../support/processes.ts';
import { writeFiles } from '../images/files.ts';
import { startDaemon } from '../node/daemon.ts';
import { NODE_ADDRESS, RUN } from '../node/layout.ts';

export const REPOSITORY_URL = `git://${NODE_ADDRESS}/deploy`;
export const APP_PATH = 'apps/team/app';
/** Kustomizations that inflate a chart of the download server. */
export const CHART_USERS = { private: 'apps/team/private-chart', public: 'apps/team/public-chart' };

const inflating = (host: string): string =>
  `helmCharts:\n  - {name: service, version: 0.1.0, releaseName: shop, repo: "https://${host}"}\n`;

const manifest = (name: string): string =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  app: "\${ARGOCD_APP_NAME}"\n`;

export const chart = (name: string) => ({
  'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: 0.1.0\n`,
  'values.yaml': 'greeting: hello\n',
  'values-prod.yaml': 'greeting: prod\n',
  'templates/cm.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-chart\ndata:\n  greeting: {{ quote .Values.greeting }}\n',
});

const under = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

const FILES = {
  'common/values.yaml': 'greeting: common\n',
  'apps/team/values.yaml': 'greeting: team\n',
  [`${CHART_USERS.private}/kustomization.yaml`]: inflating('private-charts.example.com'),
  [`${CHART_USERS.public}/kustomization.yaml`]: inflating('charts.example.com'),
  'hack/render.sh': '#!/bin/sh\nhelm template demo .\n',
  ...under(APP_PATH, {
    ...chart('demo'),
    ...under('chart', chart('demo')),
    'test.yaml': 'greeting: test\n',
    'kustomization.yaml': 'resources:\n  - kz\n',
    'kz/kustomization.yaml': 'resources:\n  - cm.yaml\n',
    'kz/cm.yaml': manifest('kustomized'),
    'plain/a.yaml': manifest('a'),
    'plain/b.yaml': manifest('b'),
    'all.yaml': manifest('a'),
    'env.sh': 'STAGE=prod\nrender() { cat plain/a.yaml; }\n',
    // Discovery rules for ytt and Tanka look for these two.
    'schema.yaml': '# No settings.\n',
    'spec.json': '{}\n',
  }),
};

const EXECUTABLES = under(APP_PATH, {
  'render.sh': '#!/bin/sh\ncat plain/*.yaml\n',
  'scripts/render.sh': '#!/bin/sh\ncat plain/*.yaml\n',
  'scripts/post.sh': '#!/bin/sh\ncat\n',
});

/** A path that the repository lacks leads to its one general application, and keeps only whether it names a file. */
export function pathInRepository(path: string): string {
  if (Object.values(CHART_USERS).includes(path)) return path;
  return /\.(ya?ml|json)$/.test(path) ? `${APP_PATH}/all.yaml` : APP_PATH;
}

/** Resolves to its URL. */
export async function createRepository(name: string, files: Record<string, string>, executables = {}): Promise<string> {
  const cwd = `${RUN}/git/${name}`;
  writeFiles(cwd, files);
  writeFiles(cwd, executables, 0o755);
  const git = (...args: string[]) => succeed(run('git', args, { cwd }));
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message=Add the application');
  return `git://${NODE_ADDRESS}/${name}`;
}

export async function serveRepository(): Promise<void> {
  await createRepository('deploy', FILES, EXECUTABLES);
  startDaemon('git', ['daemon', '--export-all', `--listen=${NODE_ADDRESS}`, `--base-path=${RUN}/git`]);
}
