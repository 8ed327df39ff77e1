import { expect, test } from 'vitest';
import { printable } from '../../src/text/quote.ts';

test.each([
  ['a\nb', 'a\\nb'],
  ['\u001b[2J', '\\u001b[2J'],
  ['a\u202eb', 'a\\u202eb'],
  ['   ::error::forged', '   \\u003a:error::forged'],
  ['a ##[error]forged', 'a \\u0023#[error]forged'],
  ['##vso[task.complete]', '\\u0023#vso[task.complete]'],
])('%j is defused', (text, expected) => {
  expect(printable(text)).toBe(expected);
});

test.each(['https://[::1]:8200', '## a comment [1]', 'é😀'])('%j stays', (text) => {
  expect(printable(text)).toBe(text);
});
