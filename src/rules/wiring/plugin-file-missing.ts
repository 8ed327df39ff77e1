import type { Sidecar } from '../../model/argocd/sidecar.ts';
import { childRef } from '../../model/object.ts';
import type { MissingFile } from '../../model/pod/file.ts';
import type { Mount } from '../../model/pod/volume.ts';
import { definitionRepair } from '../../mutation/repairs/definition.ts';
import { PROVED } from '../../text/evidence.ts';
import { listed, quote } from '../../text/quote.ts';
import { didYouMean } from '../../text/suggest.ts';
import { SIDECAR_DOWN } from '../error-patterns.ts';
import { configMount, type Fixture } from '../examples/fixture.ts';
import type { Report, Rule } from '../rule.ts';
import { capitalised, containerLabel } from '../wording.ts';

function withSubPath(subPath: string): Fixture {
  return { without: ['config'], mounts: [configMount(subPath)] };
}

function wrongKey({ container }: Sidecar, file: MissingFile, mount: Mount): Pick<Report, 'at' | 'message' | 'fix'> {
  const wanted = container.locate(file.path)?.inVolume.slice(1) ?? '';
  const source = file.holder
    ? `${file.holder.kind} ${file.holder.name} has no key`
    : `volume ${quote(mount.name)} has no file`;
  const existing = file.siblings ?? [];
  const choice = existing.length > 0 ? `It has ${listed(existing)}.${didYouMean(wanted, existing)} ` : '';
  const asFile = mount.path === file.path;
  return {
    at: childRef(mount.ref, asFile ? 'subPath' : 'mountPath'),
    message: `${capitalised(containerLabel(container))} gets no plugin.yaml: ${source} ${quote(wanted)}, so it exits with "${asFile ? 'is a directory' : 'no such file or directory'}".`,
    fix: `${choice}${asFile ? 'Set subPath to the one that holds the definition.' : `Mount the one that holds the definition at ${file.path}, with subPath.`}`,
  };
}

// The file name is fixed. Argo CD v3.5.1, cmpserver/plugin/config.go (ReadPluginConfig).
export const pluginFileMissing: Rule = {
  id: 'plugin-file-missing',
  severity: 'error',
  summary: 'The sidecar finds no plugin.yaml: its subPath names no key, or nothing is mounted there.',
  symptom: 'read /home/argocd/cmp-server/config/plugin.yaml: is a directory; plugin.yaml: no such file or directory',
  errors: {
    usual: [/\/plugin\.yaml: (?:is a directory|no such file or directory)/],
    indirect: SIDECAR_DOWN,
    fix: 'Mount the ConfigMap at /home/argocd/cmp-server/config/plugin.yaml, with a subPath that is one of its keys.',
  },
  repairs:
    'The mount and its volume, when the image is known to have no plugin.yaml and exactly one definition that no sidecar serves fits.',
  example: { failing: withSubPath('plugin.yaml'), passing: withSubPath('render.yaml') },
  dispensable: ({ configFile }) => configFile.state === 'present',
  *sidecar(sidecar, context) {
    const { container, configFile: file, server, workload, flags } = sidecar;
    const { mount, path } = file;
    const evidence = sidecar.serves.and(file.state === 'absent' ? file.evidence : PROVED);
    const directory = flags.get('--config-dir-path');
    const isDirectory = file.state === 'present' && file.file.directory;
    if (workload.wrongHost || (!server && !mount) || (file.state !== 'absent' && !isDirectory)) return;
    if (directory && /\.ya?ml$/.test(directory.text)) {
      const message = `--config-dir-path takes a directory, so the server looks for ${path} and exits.`;
      yield { at: directory.ref, evidence, message, fix: 'Give the directory, and call the file in it plugin.yaml.' };
    } else if (file.state === 'absent' && mount && (mount.path === path || mount.volume?.type === 'keys')) {
      yield { ...wrongKey(sidecar, file, mount), evidence };
    } else if (mount?.path === path) {
      const message = `The mount at ${path} makes it a directory, so ${containerLabel(container)} exits with "is a directory".`;
      yield { at: mount.ref, evidence, message, fix: 'Set subPath to the key that holds the definition.' };
    } else {
      yield {
        at: childRef(container.ref, 'volumeMounts'),
        evidence,
        message: `${capitalised(containerLabel(container))} has no ${path}, so the plugin server exits with "no such file or directory".`,
        fix: 'Mount the key that holds the definition at exactly that path, with subPath.',
        repair: evidence.allowsRepair ? definitionRepair(sidecar, context) : undefined,
      };
    }
  },
};
