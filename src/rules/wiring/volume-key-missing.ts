import { entryOf, keysOf } from '../../model/data.ts';
import { valueOf } from '../../model/lookup.ts';
import { childRef, deployedTogether } from '../../model/object.ts';
import { CONFIG_DIRECTORY } from '../../model/paths.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { listed, quote } from '../../text/quote.ts';
import { isKnown } from '../../text/unknown.ts';
import type { Fixture } from '../examples/fixture.ts';
import type { Rule } from '../rule.ts';

function withItem(key: string): Fixture {
  const volume = { name: 'items', configMap: { name: 'plugins', items: [{ key, path: 'plugin.yaml' }] } };
  return { without: ['config'], mounts: [{ name: 'items', mountPath: CONFIG_DIRECTORY }], volumes: [volume] };
}

// Kubernetes at commit b86963fb41b9, pkg/volume/configmap/configmap.go.
export const volumeKeyMissing: Rule = {
  id: 'volume-key-missing',
  severity: 'error',
  summary: "The items of a sidecar's volume name a key that its ConfigMap or Secret does not have.",
  symptom: 'MountVolume.SetUp failed for volume "x" : configmap references non-existent config key; ContainerCreating',
  errors: {
    usual: [/references non-existent (?:config|secret) key(?:: (?<name>\S+))?/],
    fix: 'Correct the key in the items of the volume.',
  },
  example: { failing: withItem('plugin.yaml'), passing: withItem('render.yaml') },
  *sidecar({ container }) {
    for (const volume of new Set(container.mounts.map((mount) => mount.volume))) {
      for (const { reference, items } of volume?.projections ?? []) {
        // Kubernetes publishes kube-root-ca.crt itself.
        if (!reference || !items || reference.optional || reference.name === 'kube-root-ca.crt') continue;
        const holder = valueOf(container.pod.relatedObject(reference.kind, reference.name));
        const item = holder && items.find(({ key }) => isKnown(key) && !entryOf(holder, key));
        if (!holder || !item) continue;
        yield {
          at: childRef(item.ref, 'key'),
          subject: `${reference.name}/${item.key}`,
          // Controllers fill Secrets and trust bundles after they are created.
          evidence: deployedTogether(container.pod.object, holder).and(
            assumedUnless(holder.kind === 'ConfigMap' && keysOf(holder).length > 0, 'no controller adds the key'),
          ),
          message: `${reference.kind} ${reference.name} has no key ${quote(item.key)}, so the volume cannot be set up and the Pod stays in ContainerCreating.`,
          fix: `Name a key that exists: ${listed(keysOf(holder).sort(), 'or')}.`,
        };
      }
    }
  },
};
