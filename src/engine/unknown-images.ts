import type { Sidecar } from '../model/argocd/sidecar.ts';
import { type AnalysisContext, mayRunArgocd, withinLimits } from '../model/context.ts';
import { isWorkload } from '../model/object.ts';
import { listed, printable, shorten } from '../text/quote.ts';
import { isKnown } from '../text/unknown.ts';
import type { Finding } from './finding.ts';

/** Whether the definition, or a program that it runs, is in the image if it is anywhere. */
function dependsOnImage({ configFile, plugin }: Sidecar): boolean {
  if (configFile.state === 'unknown' && !configFile.mount) return true;
  return (plugin?.calls ?? []).some(
    ({ resolution, command }) => resolution.state === 'unknown' && !resolution.mount && isKnown(command.text),
  );
}

/** The images that reading would settle something about: a plugin depends on them, or a finding guesses at them. */
export function imagesWorthReading(context: AnalysisContext, findings: readonly Finding[]): string[] {
  if (context.reader.image) return [];
  const assumed = new Set(findings.flatMap(({ assumes }) => assumes));
  return context.targets
    .filter((object) => isWorkload(object) && object.kind !== 'Pod' && mayRunArgocd(object))
    .flatMap((object) => withinLimits(() => context.workload(object)) ?? [])
    .flatMap(({ pod, sidecars }) => [
      ...sidecars.filter(dependsOnImage).map(({ container }) => container),
      ...pod.containers.filter(({ usualContents }) => usualContents.assumes.some((text) => assumed.has(text))),
    ])
    .filter(({ image, imageName }) => !image.proven && !image.builtFor && imageName !== '' && isKnown(imageName))
    .map(({ imageName }) => imageName);
}

/** One line for the list of what was not checked, or none. */
export function adviceToReadImages(references: readonly string[]): string[] {
  const names = [...new Set(references)].map((reference) => shorten(reference, 120));
  if (names.length === 0) return [];
  const what = `${names.length > 1 ? 'images' : 'image'} ${listed(names)}`;
  return [printable(`the contents of ${what}: add --read-images to read them from the registry`)];
}
