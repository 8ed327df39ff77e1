import { describe, expect, test } from 'vitest';
import { DIRECT } from '../../src/model/run/trace.ts';
import type { Command, Host, VariableRead } from '../../src/shell/command.ts';
import { interpret } from '../../src/shell/interpret.ts';
import { Scope } from '../../src/shell/scope.ts';

/** Follows a script in which `job` does work, and every other program asks a question. */
function follow(script: string, parameters: string[] = []) {
  const seen = { commands: [] as Command[], reads: [] as VariableRead[], opaque: false };
  const ignored = () => undefined;
  const host: Host = {
    run: (command) => seen.commands.push(command) > 0 && command.words[0].text === 'job',
    read: (read) => seen.reads.push(read),
    opaque: () => (seen.opaque = true),
    syntaxError: (message) => expect.unreachable(message),
    ...{ write: ignored, probe: ignored, bashism: ignored, include: ignored, spend: ignored },
  };
  interpret(script, host, {
    scope: Scope.of((name) => (name === 'HOME' ? '/home/a' : undefined), '/work'),
    flow: DIRECT,
    parameters: parameters.map((text) => ({ text, splits: false, offset: 0 })),
    options: { errexit: false, pipefail: false, allexport: false },
  });
  return { ...seen, probe: seen.commands.find(({ words }) => words[0].text === 'probe') };
}

describe('words, with ? for what is unknown', () => {
  test.each([
    [`probe 'a b' "c $HOME" d\\ e`, ['a b', 'c /home/a', 'd e']],
    ['a="x y"; probe $a "$a"', ['x', 'y', 'x y']],
    ['a=; probe $a "$a"', ['']],
    ['probe ~/a "$PWD"', ['/home/a/a', '/work']],
    ['cd sub; cd ../other; probe "$PWD"', ['/work/other']],
    ['probe "v$(job)" "$UNSET"', ['v?', '?']],
    ['a=1; if ask; then a=2; fi; probe "$a"', ['?']],
    ['a=1; (a=2); probe "$a"', ['1']],
    ['a=1; if ask; then a=2; exit 1; fi; probe "$a"', ['1']],
    ['f() { probe "$2" "$@"; }; f a "b c"', ['b c', 'a', 'b c']],
    ['IFS=,; a=x,y; probe $a', ['?']],
  ])('%s', (script, expected) => {
    expect(
      follow(script)
        .probe?.words.slice(1)
        .map(({ text }) => text.replace(/\0+/g, '?')),
    ).toEqual(expected);
  });
});

describe('flow', () => {
  test.each([
    ['job; probe', { certain: true, essential: true }],
    ['probe; job', { certain: true, essential: false }],
    ['set -e; probe; job', { essential: true }],
    ['set -e; probe && job; job', { essential: false }],
    ['job && probe', { certain: true, essential: true }],
    ['ask && probe', { certain: false, essential: true }],
    ['ask && probe; job', { certain: false, essential: false }],
    ['probe || true', { essential: false, onFailure: 'swallowed' }],
    ['probe || job', { essential: false, onFailure: 'handled' }],
    ['probe || exit 1; job', { essential: true, onFailure: 'unhandled' }],
    ['ask || exit 0; probe', { certain: false, essential: false }],
    ['ask || exit 1; probe', { certain: true, essential: true }],
    ['if ask; then job; else probe; fi', { certain: false, fallback: true }],
    ['for a in b; do probe; done', { certain: false, essential: false }],
    ['probe | job', { masked: true, stdout: 'pipe' }],
    ['set -o pipefail; probe | job', { masked: false, essential: true }],
    ['job | probe', { stdin: 'pipe', stdout: 'result' }],
    ['{ probe; } >&2', { stdout: 'discarded' }],
    ['probe > a 2>&1', { stdout: 'file' }],
    ['exec >log; probe', { stdout: 'unknown' }],
  ])('%s', (script, expected) => {
    expect(follow(script).probe?.flow).toMatchObject(expected);
  });
});

describe('a branch that the first argument decides', () => {
  test.each([
    'case $1 in a | b) probe ;; *) job ;; esac',
    'if [ "$1" = c ]; then job; elif [ "$1" = b ]; then probe; else job; fi',
    'if [ "$1" != b ]; then job; else probe; fi',
  ])('%s', (script) => {
    expect(follow(script, ['b']).commands.map(({ words, flow }) => [words[0].text, flow.essential])).toEqual([
      ['probe', true],
    ]);
    expect(follow(script, ['c']).probe).toBeUndefined();
    expect(follow(script, ['\0']).probe?.flow.certain).toBe(false);
  });
});

test('a program gets only exported variables', () => {
  const { scope } = follow('a=1; export b=2; c=3 probe').probe!;
  expect(['a', 'b', 'c'].map((name) => scope.get(name))).toEqual([undefined, '2', '3']);
});

test('reads are those of variables that the script has not set', () => {
  const { reads } = follow('own=1; probe $own $A "$B" "${C:-c}" \'$D\'; [ -n "$E" ]');
  expect(reads.map(({ name, quoted, guarded }) => [name, quoted, guarded])).toEqual([
    ['A', false, false],
    ['B', true, false],
    ['C', true, true],
    ['E', true, true],
  ]);
});

test.each(['eval "$A"', '. ./unseen', 'export $(job)'])('after %s nothing is known', (line) => {
  const { opaque, probe } = follow(`a=1; ${line}; probe "$a"`);
  expect([opaque, probe?.words[1]?.text, probe?.flow.essential]).toEqual([true, '\0', false]);
});

test.each([
  ['probe <<E\nkind: $A\nE', 'kind: \0\n'],
  ["probe <<'E'\nkind: $A\nE", 'kind: $A\n'],
  ['probe <<-E\n\tkind: a\n\tE', 'kind: a\n'],
])('the here-document of %j', (script, expected) => {
  expect(follow(script).probe?.input).toBe(expected);
});
