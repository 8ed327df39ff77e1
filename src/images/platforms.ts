import { type Image, UNKNOWN_IMAGE } from '../model/pod/image.ts';
import type { ImageContents, ResolvedImage } from './contents.ts';
import { readImage } from './read.ts';

type Platforms = Pick<ResolvedImage, 'architectures' | 'isIndex'>;

const USUAL_NODES = ['amd64', 'arm64'];

/** The architectures of an image that a pod may run. `nodes` is empty for a pod that names none. */
export function architecturesToRead({ architectures, isIndex }: Platforms, nodes: readonly string[]): string[] {
  const fitting = architectures.filter((each) => (nodes.length > 0 ? nodes : USUAL_NODES).includes(each));
  if (fitting.length > 0) return fitting;
  // A lone manifest is pulled on any node. An image for neither usual architecture is meant for nodes of its own.
  return isIndex && nodes.length > 0 ? [] : [...architectures];
}

/** An image with no platform for the pod's nodes has no known contents. */
export function imageOn(platforms: readonly ImageContents[], { architectures, isIndex }: Platforms): Image {
  return { ...(platforms.length > 0 ? readImage(platforms) : UNKNOWN_IMAGE), builtFor: { architectures, isIndex } };
}
