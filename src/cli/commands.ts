import { type Command, Option } from 'commander';
import type { AuditFlags } from './audit.ts';
import type { CheckFlags } from './check.ts';
import type { FixFlags } from './fix.ts';
import type { ImageCommandFlags } from './image.ts';
import type { InitFlags } from './init.ts';
import {
  parseNamespace,
  PATHS_HELP,
  registryOptions,
  withClusterFlags,
  withConnectionFlags,
  withEngineFlags,
  withExamples,
  withImageFlags,
  withReportFlags,
} from './options.ts';
import type { PluginsFlags } from './plugins.ts';
import type { WhyFlags } from './why.ts';

const UPGRADE_HELP = "report only what moving Argo CD's official images to this release would add";

// Each command's code is loaded only when it runs.

export function defineCheck(program: Command): void {
  const command = program
    .command('check')
    .description('Check manifests, patches, Helm values and plugin.yaml files. Needs no cluster, unless --cluster.')
    .argument('<path...>', PATHS_HELP)
    .option('--assume-repairs', 'check workloads as they would be after the webhook repairs them')
    .option('--cluster', 'lay the files over the live cluster, and report what they bring in; writes nothing')
    .option('--upgrade-to <version>', UPGRADE_HELP)
    .option('--baseline <file>', 'an earlier JSON report; only the findings that it lacks count')
    .option('--exclude <glob>', 'files and folders to leave out; repeatable', (glob, earlier?: string[]) => [
      ...(earlier ?? []),
      glob,
    ])
    .action(async (paths: string[], flags: CheckFlags) => (await import('./check.ts')).check(paths, flags));
  withConnectionFlags(withImageFlags(withReportFlags(withEngineFlags(command))));
  withExamples(
    command,
    'cmp-guard check argocd/',
    'helm template argocd argo/argo-cd -f values.yaml | cmp-guard check -',
  );
  command.addHelpText('after', '\nExits with 0 for no error, 1 for errors, and 2 for bad usage or unreadable input.');
}

export function defineFix(program: Command): void {
  const command = program
    .command('fix')
    .description("Print manifests with the webhook's repairs and sidecars. Everything else stays byte for byte.")
    .argument('<path...>', PATHS_HELP)
    .addOption(new Option('--diff', 'print only what would change').conflicts('write'))
    .option('--write', 'change the files')
    .action(async (paths: string[], flags: FixFlags) => (await import('./fix.ts')).fix(paths, flags));
  withExamples(
    withImageFlags(withEngineFlags(command)),
    'cmp-guard fix --diff argocd/',
    'cmp-guard fix --write values.yaml',
  );
  command.addHelpText('after', '\nExits with 1 only when it printed a snippet to add by hand, and 2 for bad input.');
}

export function defineInit(program: Command): void {
  const command = program
    .command('init')
    .description('Print a common plugin as one ConfigMap, or list them all.')
    .argument('[name]', 'argocd-vault-plugin, helmfile, kustomize-helm or private-charts')
    .option('--values', 'print values for the argo-cd chart')
    .option('-n, --namespace <name>', "Argo CD's namespace (default: argocd)", parseNamespace)
    .option('--set <key=value>', 'answer a question ahead; repeatable', (setting, earlier?: string[]) => [
      ...(earlier ?? []),
      setting,
    ])
    .action(async (name: string | undefined, flags: InitFlags) => (await import('./init.ts')).init(name, flags));
  withExamples(command, 'cmp-guard init kustomize-helm | kubectl apply -f -', 'cmp-guard init helmfile --values');
}

export function defineAudit(program: Command): void {
  const command = program
    .command('audit')
    .description('Run every rule on a live cluster. Changes nothing.')
    .option('--upgrade-to <version>', UPGRADE_HELP)
    .action(async (flags: AuditFlags) => (await import('./audit.ts')).audit(flags));
  withReportFlags(withClusterFlags(withEngineFlags(command, "the namespace to read (default: the context's)")));
  withImageFlags(command);
  withExamples(command, 'cmp-guard audit -n argocd', 'kubectl cmp-guard audit -A --format json');
}

export function defineWhy(program: Command): void {
  const command = program
    .command('why')
    .description('Say why an Application fails, from the cluster or from a pasted error. Changes nothing.')
    .usage('[options] [NAMESPACE/]APP\n       cmp-guard why [options] --error TEXT [PATH...]')
    .argument('[target...]', `an Application; with --error, ${PATHS_HELP}`)
    .option('--error <text>', 'an error text, or - for standard input; needs no cluster')
    .addOption(new Option('--format <format>', 'how to print the causes').choices(['text', 'json']).default('text'))
    .action(async (words: string[], flags: WhyFlags) => (await import('./why.ts')).why(words, flags));
  withClusterFlags(
    withEngineFlags(command, "the Application's namespace; with files, the namespace for objects that have none"),
  );
  withImageFlags(command);
  withExamples(command, 'cmp-guard why argocd/shop', 'cmp-guard why --error - argocd/ < error.txt');
  command.addHelpText('after', '\nExits with 0 for any answer, and 2 for bad usage or unreadable input.');
}

export function definePlugins(program: Command): void {
  const command = program
    .command('plugins')
    .description('List each plugin sidecar: its name, definition, programs, token and Applications.')
    .argument('[path...]', `${PATHS_HELP}; with none, the cluster is read`)
    .addOption(new Option('--format <format>', 'how to print the list').choices(['text', 'json']).default('text'))
    .action(async (paths: string[], flags: PluginsFlags) => (await import('./plugins.ts')).plugins(paths, flags));
  withClusterFlags(
    withEngineFlags(command, 'the namespace to read; with files, the namespace for objects that have none'),
  );
  withImageFlags(command);
  withExamples(command, 'cmp-guard plugins -n argocd', 'cmp-guard plugins values.yaml apps/');
}

export function defineImage(program: Command): void {
  const command = program
    .command('image')
    .description("Read an image, and print it as an entry for the config file's images.")
    .argument('<reference>', 'the image, as the manifests name it')
    .option(
      '--architecture <name>',
      'a platform to read; repeatable (default: amd64 and arm64)',
      (name, earlier?: string[]) => [...(earlier ?? []), name],
    )
    .action(async (reference: string, flags: ImageCommandFlags) =>
      (await import('./image.ts')).image(reference, flags),
    );
  for (const option of registryOptions()) command.addOption(option);
  withExamples(command, 'cmp-guard image registry.example.com/team/render:1 > cmp-guard.yaml');
}

export function defineExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('Describe a rule, or list them all.')
    .argument('[rule]', 'a rule id')
    .addOption(
      new Option('--example <which>', "print the whole manifests of the rule's example").choices([
        'failing',
        'passing',
      ]),
    )
    .action(async (id: string | undefined, flags: { example?: 'failing' | 'passing' }) =>
      (await import('./explain.ts')).explain(id, flags.example),
    );
  withExamples(
    command,
    'cmp-guard explain token-missing',
    'cmp-guard explain token-missing --example failing | cmp-guard check -',
  );
}
