import { expect, test } from 'vitest';
import { loadDefinition } from '../../src/model/plugin/load.ts';
import vectors from '../fixtures/plugin-yaml-vectors.json' with { type: 'json' };
import { verdicts } from '../support/judge.ts';

test.each(vectors)(
  "$name, as a sidecar's plugin.yaml, gets the verdict of Argo CD's loader",
  ({ text, loads, plugin }) => {
    const unloadable = verdicts({ files: { 'render.yaml': text } }).filter((each) =>
      each.endsWith('plugin-unloadable'),
    );
    expect(unloadable).toEqual(loads ? [] : ['error plugin-unloadable']);

    const { spec } = loadDefinition(text);
    const generate = spec && [...spec.commands.generate.command, ...spec.commands.generate.args];
    expect([spec && `${spec.fullName}.sock`, generate]).toEqual([plugin?.socket, plugin?.generate]);
  },
);
