import { expect, test } from 'vitest';
import { LIMITS } from '../../src/text/limits.ts';
import { toYaml } from '../../src/yaml/write.ts';
import { why, wrapped } from './support.ts';

const COMMAND = 'sh -c "helm template . | ytt -f -"';
const MESSAGE = 'exec: "ytt": executable file not found in $PATH';
const ERROR = wrapped(`\`${COMMAND}\` failed exit status 127: ${MESSAGE}`);

const folded = (text: string, indent: string): string => text.replace(/(.{1,60})(?: |$)/g, `$1\n${indent}`);

test.each(
  Object.entries({
    'the UI': `ComparisonError\n${ERROR}`,
    'kubectl describe': `  Conditions:\n    Message:  ${folded(ERROR, '              ')}Type:  ComparisonError\n`,
    YAML: toYaml({ message: ERROR, type: 'ComparisonError' }),
    'a JSON log': JSON.stringify({ error: ERROR, level: 'error', msg: 'finished call' }),
    'JSON in a log': `level=info msg=${JSON.stringify(JSON.stringify({ message: ERROR, type: 'ComparisonError' }))}`,
    logfmt: `level=error msg="finished unary call with code Unknown" error=${JSON.stringify(ERROR)} grpc.code=Unknown`,
    Windows: `\ufeff${folded(ERROR, '').replaceAll('\n', '\r\n')}`,
    colours: `\x1b[31mFATA\x1b[0m[0001] ${ERROR.replace('executable', '\x1b[1mexecutable\x1b[0m')}`,
    'a narrow terminal': ERROR.replace(/.{67}/g, '$&\n'),
    'a chat': `> \`\`\`${ERROR.replace(/"([^"]*)"/g, '\u201c$1\u201d').replaceAll(' in ', '\u00a0in ')}\`\`\``,
    'no backticks': ERROR.replaceAll('`', ''),
  }),
)('reads a text from %s', async (_, text) => {
  const { errors, rules } = await why(text);
  expect(errors).toEqual([{ origin: 'Error', command: COMMAND, status: 'exit status 127', message: MESSAGE }]);
  expect(rules[0]).toBe('program-not-found');
});

test.each([
  wrapped('`sh -c "curl -u admin:CANARY -L https://a.example"` failed exit status 22: no'),
  wrapped('`helm registry login a.example -u ci -p CANARY` failed exit status 1: denied'),
  wrapped('`sh -c "helm repo add a b --password \\"CANARY\\""` failed exit status 1'),
  wrapped('exec: "helm repo add a b --password CANARY": executable file not found in $PATH'),
  wrapped('`x` failed exit status 1: GET https://a.example/avp?sig=CANARY&X-Amz-Signature=CANARY: 403'),
  JSON.stringify({ msg: wrapped('fetch https://ci:CANARY@a.example/b with {"token":"CANARY"}') }),
  'helm repo add a b --password\n      CANARY',
  'the login failed with password: CANARY for user ci',
  'VAULT_TOKEN=\x1b[1mCANARY\x1b[0m',
  'https://ci:CANARY\\u0040a.example/b',
  `${'a '.repeat(492)}https://ci:CANARY${'Y'.repeat(40)}@a.example`,
  `Object 'Kind' is missing in '{"db":"CANARY"}'`,
  'error when patching {"data":{"db":"CANARY"},"kind":"Secret"}',
  '`argocd-vault-plugin generate . --verbose-sensitive-output` failed exit status 1: replaced db by CANARY Error: no',
])('masks %j', async (text) => {
  const answer = await why(text);
  expect(answer.errors).toHaveLength(1);
  expect(JSON.stringify(answer)).not.toContain('CANA');
});

test('the fields around a condition are no part of its message', async () => {
  const { errors } = await why(`  Message:  ${wrapped('out of\n    cheese')}\n  Type:  ComparisonError`);
  expect(errors[0]?.message).toBe('out of cheese');
});

test('shows nothing that a terminal or a CI runner would obey', async () => {
  const { errors } = await why('::error::a\x1b]0;title\x07\u202eb\\u001b]8 ##[error]');
  expect(errors[0]?.message).not.toMatch(/^::|[\0-\x1f\u202e]|##\[/);
});

// A pattern that took quadratic time would not finish within the test's timeout.
test.each([
  'a',
  '/a',
  '` failed ',
  '\\',
  '"',
  'dial tcp ',
  'ln: ',
  'a: not found ',
  "is missing in '{",
  'rpc error: code = A desc = ',
])('answers the longest text made of %j', async (piece) => {
  const { errors } = await why(piece.repeat(LIMITS.errorText / piece.length));
  expect(errors[0]?.message.length).toBeLessThanOrEqual(1000);
});
