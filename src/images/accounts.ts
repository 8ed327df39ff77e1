import type { ImageListing } from '../model/pod/image-listing.ts';

interface Account {
  name: string;
  user: number;
  group: number;
  home: string;
}

/** The fields of each line of /etc/passwd or /etc/group. Undefined if the file's text is not known. */
function rowsOf(listing: ImageListing, path: string): string[][] | undefined {
  const file = listing.stat(path);
  const text = file === 'absent' ? '' : file === 'unknown' ? undefined : file.text;
  return text?.split('\n').map((line) => line.trim().split(':'));
}

/** The users of an image, as the runtime reads them. runc v1.3.0, libcontainer/init_linux.go (setupUser). */
export class Accounts {
  private readonly accounts: readonly Account[] | undefined;
  private readonly groups: readonly string[][] | undefined;

  constructor(listing: ImageListing) {
    this.accounts = rowsOf(listing, '/etc/passwd')
      ?.filter(([, , user = '']) => /^\d+$/.test(user))
      .map(([name = '', , user, group, , home = '']) => ({ name, user: Number(user), group: Number(group), home }));
    this.groups = rowsOf(listing, '/etc/group');
  }

  userNamed(name: string): number | undefined {
    return this.accounts?.find((account) => account.name === name)?.user;
  }

  /** A user with no entry gets `/`. */
  homeOf(user: number): string | undefined {
    return this.accounts && ((this.accountOf(user)?.home ?? '/') || undefined);
  }

  /** The user's group, if it is in exactly one. A user with no entry is in group 0. */
  groupOf(user: number): number | undefined {
    if (!this.accounts || !this.groups) return undefined;
    const account = this.accountOf(user);
    if (!account) return 0;
    const isInMore = this.groups.some(
      ([, , group, members = '']) => Number(group) !== account.group && members.split(',').includes(account.name),
    );
    return isInMore || Number.isNaN(account.group) ? undefined : account.group;
  }

  private accountOf(user: number): Account | undefined {
    return this.accounts?.find((account) => account.user === user);
  }
}
