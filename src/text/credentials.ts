export const MASK = '***';

/** Whether a variable, key or flag of this name probably holds a credential, and not just the way to one. */
export function namesCredential(name: string): boolean {
  return (
    /pass(?:w|phrase|$|_)|pwd$|token|secret|credential|private|(?:^|[_.-]|api|access)key$|role_id|[_-](?:pat|auth)$/i.test(
      name,
    ) && !/(?:path|file|dir|name|names|namespace|type|sock|ref|version|url|seconds|accounttoken|backend)$/i.test(name)
  );
}

const USER_INFO = /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,400}(?=@)/g;
const AUTHORIZATION = /\b((?:Bearer|Basic|token) )[\w.~+/=-]{12,4000}/g;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,80})(=|(?<=--[\w-]{1,80}) )("[^"]{0,4000}"|'[^']{0,4000}'|[^\s"'&;|-][^\s"'&;|]{0,4000})/g;

/** Hides the literal credentials of a command line or URL. References such as `$TOKEN` stay. */
export function maskCredentials(text: string): string {
  return text
    .replace(USER_INFO, `$1${MASK}`)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(ASSIGNMENT, (whole, name: string, separator: string, value: string) => {
      if (namesCredential(name)) return /^["']?\$/.test(value) ? whole : name + separator + MASK;
      // The value may itself be an assignment, as in --set auth.password=x.
      return /^[^=]{1,80}=/.test(value) && value.length < 400 ? name + separator + maskCredentials(value) : whole;
    });
}
