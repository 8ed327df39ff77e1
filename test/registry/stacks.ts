// Stacks of layers over so few names that they keep meeting.
import fc from 'fast-check';
import { archive, directory, file, hardlink, type Member, opaque, symlink, TYPE, whiteout } from './tar.ts';

const LONG = `lång ${'n'.repeat(110)}`;
const folderName = fc.constantFrom('a', 'a', 'b', 'b', 'c', LONG);
const folder = fc.array(folderName, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
/** Now and then a file or a link takes the name of a folder, and later members go through it. */
const leaf = fc.oneof(
  { weight: 12, arbitrary: fc.tuple(folder, fc.constantFrom('f', 'g', `${LONG}.x`)).map((parts) => parts.join('/')) },
  { weight: 1, arbitrary: folder },
);
const target = fc.tuple(fc.constantFrom('/', '/', '', '../', '../../../../'), folder).map((parts) => parts.join(''));
const id = fc.constantFrom(0, 0, 999, 3_000_000);
const facts = (...modes: number[]) => fc.record({ mode: fc.constantFrom(...modes), owner: id, group: id });
const folderFacts = facts(0o755, 0o700, 0o1777);

const script = fc
  .tuple(leaf, fc.nat(), facts(0o644, 0o755, 0o600, 0o4755))
  .map(([name, version, more]) => file(name, `#!/bin/sh\necho ${version}\n`, more));

const addition: fc.Arbitrary<Member[]> = fc.oneof(
  { weight: 6, arbitrary: script.map((member) => [member]) },
  { weight: 4, arbitrary: fc.tuple(folder, folderFacts).map(([name, more]) => [directory(`${name}/`, more)]) },
  { weight: 2, arbitrary: fc.tuple(fc.oneof(folder, leaf), target).map(([name, to]) => [symlink(name, to)]) },
  { weight: 1, arbitrary: leaf.map((name) => [{ name, type: TYPE.fifo }]) },
  {
    weight: 2,
    arbitrary: fc
      .tuple(script, folder)
      .map(([first, where]) => [first, { ...first, body: '', ...hardlink(`${where}/link`, first.name) }]),
  },
);

/** umoci makes no parent for a whiteout, and containerd does. So for umoci a file is put there first. */
const removal = (withParent: boolean): fc.Arbitrary<Member[]> =>
  fc
    .oneof(fc.oneof(folder, leaf).map(whiteout), folder.map(opaque))
    .map((member) => [...(withParent ? [file(member.name.replace(/[^/]+$/, 'kept'))] : []), member]);

/**
 * By the spec a whiteout hides only what lower layers have, wherever it stands in its own. containerd needs it to come
 * first, so only umoci gets them mixed in.
 */
export function stacks(whiteouts: 'first' | 'anywhere'): fc.Arbitrary<Buffer[]> {
  const some = (steps: fc.Arbitrary<Member[]>, minLength: number, maxLength: number) =>
    fc.array(steps, { minLength, maxLength }).map((each) => each.flat());
  const members =
    whiteouts === 'first'
      ? fc.tuple(some(removal(false), 0, 3), some(addition, 2, 8)).map((each) => each.flat())
      : some(fc.oneof({ weight: 4, arbitrary: addition }, { weight: 1, arbitrary: removal(true) }), 2, 9);
  const layer = fc
    .tuple(members, fc.constantFrom('', './', '/'), fc.constantFrom('pax' as const, 'gnu' as const))
    .map(([list, prefix, format]) =>
      archive(
        list.map((each) => ({ ...each, name: prefix + each.name })),
        format,
      ),
    );
  return fc.array(layer, { minLength: 2, maxLength: 4 });
}
