import { type Command, InvalidArgumentError, Option } from 'commander';

const FORMATS = ['text', 'json', 'sarif', 'github', 'junit'] as const;

export interface EngineFlags {
  config?: string;
  argocdVersion?: string;
}

export interface RegistryFlags {
  registryMirror?: ReadonlyMap<string, URL>;
  cacheDir?: string;
}

export interface ImageFlags extends RegistryFlags {
  readImages?: boolean;
}

export interface FileFlags extends EngineFlags, ImageFlags {
  namespace?: string;
}

export interface ReportFlags {
  format: (typeof FORMATS)[number];
  failOn: 'error' | 'warning';
  minSeverity?: 'error' | 'warning' | 'info' | undefined;
}

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  allNamespaces?: boolean;
  readSecrets: boolean;
}

export const PATHS_HELP = 'files, folders, or - for standard input';

export function parseNamespace(text: string): string {
  if (/^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a namespace.');
}

export function withEngineFlags(
  command: Command,
  namespaceHelp: string = 'the namespace for objects that have none (default: argocd)',
): Command {
  return command
    .option('-n, --namespace <name>', namespaceHelp, parseNamespace)
    .option('--argocd-version <version>', "Argo CD's version, if the image tag does not show it")
    .addOption(
      new Option('--config <file>', 'rule severities and the contents of private images').env('CMP_GUARD_CONFIG'),
    );
}

/** The text is never echoed, as a URL may hold a password. */
function addMirror(text: string, earlier: RegistryFlags['registryMirror'] = new Map()): Map<string, URL> {
  const [, host = '', target = ''] = /^(\*|[\w.:[\]-]+)=(https?:\/\/.+)$/.exec(text) ?? [];
  const url = URL.canParse(target) ? new URL(target) : undefined;
  if (!url) throw new Error('--registry-mirror takes HOST=URL, such as docker.io=https://mirror.example.com.');
  if (url.username || url.password)
    throw new Error('--registry-mirror takes no login in its URL; use "docker login" for the mirror.');
  return new Map(earlier).set(host, url);
}

export function registryOptions(): Option[] {
  return [
    new Option(
      '--registry-mirror <host=url>',
      'read this URL in place of a registry, or of all with *; repeatable',
    ).argParser(addMirror),
    new Option('--cache-dir <directory>', 'where to keep what was read of images'),
  ];
}

export function withImageFlags(command: Command): Command {
  command.option('--read-images', 'read the images of sidecars and init containers from their registries');
  return registryOptions().reduce((sum, option) => sum.addOption(option), command);
}

export function withReportFlags(command: Command): Command {
  return command
    .addOption(new Option('--format <format>', 'how to print the findings').choices(FORMATS).default('text'))
    .addOption(
      new Option('--fail-on <severity>', 'the lowest severity that makes the exit code 1')
        .choices(['error', 'warning'])
        .default('error'),
    )
    .addOption(
      new Option('--min-severity <severity>', 'the lowest severity to report; info also prints advice in full').choices(
        ['error', 'warning', 'info'],
      ),
    );
}

export function withConnectionFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig file to use, as in kubectl')
    .option('--context <name>', 'the kubeconfig context to use, as in kubectl')
    .option('--no-read-secrets', 'never read a Secret');
}

export function withClusterFlags(command: Command): Command {
  return withConnectionFlags(command).option('-A, --all-namespaces', 'read every namespace');
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExample${examples.length > 1 ? 's' : ''}:\n${examples.map((line) => `  ${line}`).join('\n')}`,
  );
}
