import { configMount, definitionText, type Fixture, manifest } from '../../../src/rules/examples/fixture.ts';
import { requesting } from '../../../src/rules/examples/sidecar-request.ts';
import { application, applicationSet, type Forms, PRIVATE_IMAGE } from './build.ts';

const GENERATE = { generate: { command: ['kustomize', 'build'] } };
const NAMED = { source: { plugin: { name: 'render' } } };
const DISCOVERS = { spec: { discover: { fileName: 'kustomization.yaml' } } };
const RENAMED = { files: { 'render.yaml': definitionText('kustomize', GENERATE) } };

/** A change, with Applications that stay as they are. */
const change = (users: Fixture, later: Fixture, earlier: Fixture = {}): Fixture => ({
  ...users,
  ...later,
  earlier: { ...users, ...earlier },
});
const renderedAs = (sourceType: string, source: object = { path: 'shop' }): Fixture => ({
  objects: [manifest('Application', 'shop', { spec: { source }, status: { sourceType } })],
});

// test/admission/changes.test.ts has the wording, deletions and generated sidecars.
export const CHANGES: Forms = {
  'plugin-in-use-removed': {
    warning: {
      'a new name': change(NAMED, RENAMED),
      'a version that is dropped': change(
        { source: { plugin: { name: 'render-v1' } } },
        {},
        { spec: { version: 'v1' } },
      ),
      'no sidecar': change(NAMED, { without: ['sidecar'] }),
      'one of several sources': change(
        { objects: [application([{ helm: { releaseName: 'a' } }, NAMED.source])] },
        RENAMED,
      ),
      'an ApplicationSet': change({ objects: [applicationSet(NAMED.source)] }, RENAMED),
      'no discovery rule, for an empty plugin block': change({ source: { plugin: {} } }, {}, DISCOVERS),
      'no discovery rule, for a source that a plugin has rendered': change(renderedAs('Plugin'), {}, DISCOVERS),
      'no discovery rule, for a chart that a plugin has rendered': change(
        renderedAs('Plugin', { chart: 'shop' }),
        {},
        DISCOVERS,
      ),
      'no sidecar, for a source that has not been rendered yet': change(
        { source: {} },
        { without: ['sidecar'] },
        DISCOVERS,
      ),
    },
    silent: {
      'no Application uses it': change({ source: { helm: { releaseName: 'shop' } } }, RENAMED),
      'the Application is changed too': { ...RENAMED, source: { plugin: { name: 'kustomize' } }, earlier: NAMED },
      'a new name, for discovery': change(
        { source: { plugin: {} }, spec: DISCOVERS.spec },
        { spec: { ...DISCOVERS.spec, version: 'v2' } },
      ),
      'no discovery rule, for an Application that names it': change(NAMED, {}, DISCOVERS),
      'no discovery rule, for plain manifests': change(renderedAs('Directory'), {}, DISCOVERS),
      'no discovery rule, for a chart': change({ source: { chart: 'shop' } }, {}, DISCOVERS),
      'the version moves into the name': change(
        { source: { plugin: { name: 'render-v1' } } },
        { files: { 'render.yaml': definitionText('render-v1', GENERATE) } },
        { spec: { version: 'v1' } },
      ),
      'the container is renamed': change(NAMED, { sidecar: { name: 'other' } }),
      'the key is renamed': change(NAMED, {
        files: { 'other.yaml': definitionText('render', GENERATE) },
        without: ['config'],
        mounts: [configMount('other.yaml')],
      }),
      'the definition moves into an image': change(NAMED, {
        image: PRIVATE_IMAGE,
        without: ['config'],
        sidecar: { name: 'baked' },
      }),
      'a generated sidecar takes over': change(NAMED, requesting({})),
    },
  },
};
