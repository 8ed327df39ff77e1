import { baseName, isWithin } from '../../model/paths.ts';
import type { Call, Run } from '../../model/run/call.ts';
import { resolvePath } from '../../text/path.ts';
import { quote } from '../../text/quote.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const MUSL_LOADER = '/lib/ld-musl-x86_64.so.1';

const FROM_ALPINE: Fixture = {
  generate: 'set -o pipefail; kustomize build . | envsubst',
  tools: ['envsubst'],
  install: 'apk add gettext\ncp /usr/bin/envsubst /tools/envsubst',
  installer: { image: 'alpine:3.22' },
};

/** The programs of Alpine packages that a run copies, each with the path of its copy. */
function* packagedCopies({ calls }: Run): Generator<{ call: Call; copy: string }> {
  const installs = calls.findIndex(({ name, args }) => name === 'apk' && args.some(({ text }) => text === 'add'));
  // Alpine has a few packages that are linked statically, and their names say so.
  if (installs < 0 || calls.some(({ args }) => args.some(({ text }) => /[-.]static$/.test(text)))) return;
  for (const call of calls.slice(installs).filter(({ name }) => name === 'cp' || name === 'mv')) {
    const paths = call.args.map(({ text }) => text).filter((text) => !text.startsWith('-'));
    const target = resolvePath(call.scope.directory, paths.pop() ?? '');
    for (const source of paths.filter((path) => /^(?:\/usr)?\/s?bin\/[^/]+$/.test(path))) {
      const isOwn = call.run.writes.some(({ op, path }) => path === source && op !== 'remove');
      const copy = baseName(target) === baseName(source) ? target : `${target}/${baseName(source)}`;
      if (!isOwn) yield { call, copy };
    }
  }
}

// Alpine links its packages against musl, whose loader is /lib/ld-musl-ARCH.so.1. Ubuntu and Debian do not have it.
export const programNeedsMusl: Rule = {
  id: 'program-needs-musl',
  severity: 'warning',
  summary:
    "An init container copies a program of an Alpine package for a container whose image has no musl, Alpine's libc.",
  symptom: 'envsubst: not found; no such file or directory, although the file is there',
  example: { failing: FROM_ALPINE, passing: { ...FROM_ALPINE, install: undefined, installer: undefined } },
  *workload({ starts, repoServer, sidecars }) {
    const users = [repoServer ?? [], ...sidecars]
      .flat()
      .filter(({ container: { image } }) => /dash/.test(image.sh ?? '') && image.holds(MUSL_LOADER) !== 'present');
    for (const run of starts.filter(({ container }) => container.isInit)) {
      for (const { call, copy } of packagedCopies(run)) {
        const staged = run.container.locate(copy);
        const user = users.find(({ container }) =>
          container.mounts.some(
            ({ name, subPath }) => name === staged?.mount.name && isWithin(staged.inVolume, subPath || '/'),
          ),
        );
        if (!user) continue;
        yield {
          at: call.command.ref,
          container: run.container,
          subject: baseName(copy),
          evidence: 'risk',
          message: `${quote(baseName(copy))} comes from an Alpine package, so it needs the musl libc, which the image of ${containerLabel(user.container)} lacks. Unless it is a script, it fails there with "not found".`,
          fix: 'Download a static build of it, or copy it from an image of the same distribution.',
        };
      }
    }
  },
};
