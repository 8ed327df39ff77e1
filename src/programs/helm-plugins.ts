import { isWithin, resolvePath } from '../model/paths.ts';
import type { Call } from '../model/run/call.ts';
import { quote } from '../text/quote.ts';
import { closest } from '../text/suggest.ts';
import { type Mistake, words } from './basics.ts';
import { isBundled } from './build.ts';

// Those of Helm 3 and 4, with their aliases.
const SUBCOMMANDS =
  words(`template completion create dependency dependencies dep docs env get help history hist install lint
  list ls package plugin pull fetch push registry repo rollback search show inspect status test uninstall un del delete
  upgrade verify version`);

function pluginDirectory({ scope }: Call): string | undefined {
  const [own, helm, shared, home] = ['HELM_PLUGINS', 'HELM_DATA_HOME', 'XDG_DATA_HOME', 'HOME'].map((name) =>
    scope.get(name),
  );
  const directory =
    own || (helm ? `${helm}/plugins` : shared ? `${shared}/helm/plugins` : home && `${home}/.local/share/helm/plugins`);
  return directory && !directory.includes(':') ? resolvePath(scope.directory, directory) : undefined;
}

/** A subcommand that is not helm's own, in a container that has no Helm plugins. */
export function* subcommandMistakes(call: Call): Generator<Mistake> {
  const [arg] = call.args;
  if (!arg || !/^[a-z][\w-]*$/.test(arg.text) || SUBCOMMANDS.includes(arg.text) || !isBundled(call)) return;
  const { container, disk } = call.run;
  const directory = pluginDirectory(call);
  if (!directory || container.mounts.some(({ path }) => isWithin(path, directory) && path !== directory)) return;
  const plugins = disk.find(container, directory);
  if (plugins.state !== 'absent') return;
  const meant = closest(arg.text, SUBCOMMANDS);
  yield {
    arg,
    subject: 'subcommand',
    message: `helm has no subcommand ${quote(arg.text)} and finds no plugin in ${directory}, so it stops with "unknown command".`,
    fix: meant
      ? `Write ${meant}.`
      : 'Mount the Helm plugin in this container, and set HELM_PLUGINS on it to the directory above the plugin.',
    proven: plugins.proven,
  };
}
