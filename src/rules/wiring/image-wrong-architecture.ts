import { childRef } from '../../model/object.ts';
import { allowedArchitectures, runsOn } from '../../model/pod/scheduling.ts';
import { assumedUnless } from '../../text/evidence.ts';
import { listed, shorten } from '../../text/quote.ts';
import { onNodes, sidecarWithProgram } from '../examples/images.ts';
import type { Rule } from '../rule.ts';
import { containerLabel } from '../wording.ts';

const AMD64_ONLY = sidecarWithProgram('ytt', { elf: 'amd64' });

export const imageWrongArchitecture: Rule = {
  id: 'image-wrong-architecture',
  severity: 'error',
  summary: 'An image is not built for the architecture of the nodes that the pod runs on.',
  symptom: 'no match for platform in manifest; exec format error',
  errors: {
    usual: [
      /no match for platform in manifest|no matching manifest for linux/,
      /exec (?:\/usr)?\/bin\/(?:sh|bash|env|tini): exec format error/,
      /exec user process caused:? "?exec format error/,
    ],
    possible: [/exec format error/],
    fix: 'Use an image that is built for the nodes, or schedule the Pod on nodes of its architecture.',
  },
  example: { failing: { ...AMD64_ONLY, pod: onNodes('arm64') }, passing: { ...AMD64_ONLY, pod: onNodes('amd64') } },
  *workload({ pod }) {
    const nodes = allowedArchitectures(pod);
    for (const container of nodes.length > 0 ? pod.containers : []) {
      const { builtFor } = container.image;
      if (!builtFor || nodes.some((node) => builtFor.architectures.some((each) => runsOn(node, each)))) continue;
      const failure = builtFor.isIndex ? 'no match for platform in manifest' : 'exec format error';
      const wanted = listed(nodes, 'or');
      yield {
        at: childRef(container.ref, 'image'),
        container,
        cause: container.imageName,
        evidence: assumedUnless(builtFor.isIndex, `the nodes do not emulate ${listed(builtFor.architectures)}`),
        message: `Image ${shorten(container.imageName, 80)} of ${containerLabel(container)} is built for ${listed(builtFor.architectures) || 'no Linux platform'}, but the pod runs on ${wanted} nodes: "${failure}".`,
        fix: `Build the image for ${wanted} too, or schedule the pod on nodes of its architecture.`,
      };
    }
  },
};
