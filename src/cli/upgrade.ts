import { NEWEST_KNOWN_RELEASE, unmovedImages } from '../engine/upgrade.ts';
import type { KubeObject } from '../model/object.ts';
import { formatVersion, parseVersion, type Version } from '../model/version.ts';
import { printable, quote, shorten } from '../text/quote.ts';
import { isKnown } from '../text/unknown.ts';

export interface UpgradeFlags {
  upgradeTo?: string;
}

/** What `--upgrade-to` asks for. */
export interface Upgrade {
  /** The release to judge by. */
  version: Version;
  /** Ends the summary line. */
  scope: string;
  notChecked: (objects: readonly KubeObject[]) => string[];
}

export function upgradeOf({ upgradeTo }: UpgradeFlags): Upgrade | undefined {
  if (upgradeTo === undefined) return undefined;
  const asked = parseVersion(upgradeTo);
  if (asked === undefined)
    throw new Error(`--upgrade-to takes a release such as 3.5 or v3.5.1, not ${quote(upgradeTo)}.`);
  const version = Math.min(asked, NEWEST_KNOWN_RELEASE);
  const [wanted, judged] = [asked, version].map(formatVersion);
  const unknown = `Argo CD ${wanted}, which is newer than any release that cmp-guard knows: it judged by ${judged}`;
  return {
    version,
    scope: `; only what Argo CD ${judged} would add`,
    notChecked: (objects) => [
      ...(asked > version ? [unknown] : []),
      ...unmovedImages(objects).map((image) =>
        printable(
          `what the upgrade changes in ${isKnown(image) ? `image ${shorten(image, 120)}` : "the repo-server's image"}, which is not known to be the official one`,
        ),
      ),
    ],
  };
}
