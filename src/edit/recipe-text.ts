import { PLUGIN_KIND } from '../model/plugin/load.ts';
import { toYaml } from '../yaml/write.ts';
import type { Question, Recipe } from './recipes.ts';

export type Answers = ReadonlyMap<string, string>;

export interface RecipeForm {
  namespace: string;
  /** Values of the argo-cd chart, in place of a ConfigMap. */
  asValues: boolean;
}

/** The questions that have no answer, and none in their group. */
export function openQuestions({ questions }: Recipe, answers: Answers): Question[] {
  const isAnswered = ({ key, group }: Question): boolean =>
    answers.has(key) ||
    questions.some((other) => group !== undefined && other.group === group && answers.has(other.key));
  return questions.filter((question) => !isAnswered(question));
}

/** An open question becomes a placeholder, which a comment at the top explains. */
export function recipeText(
  name: string,
  recipe: Recipe,
  answers: Answers,
  { namespace, asValues }: RecipeForm,
): string {
  const open = openQuestions(recipe, answers);
  const spec = recipe.spec(
    (key) => answers.get(key) ?? (open.some((each) => each.key === key) ? `<${key}>` : undefined),
  );
  const definition = { apiVersion: 'argoproj.io/v1alpha1', kind: PLUGIN_KIND, metadata: { name }, spec };
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `cmp-${name}`, namespace },
    data: { 'plugin.yaml': toYaml(definition), ...recipe.files },
  };
  // configs.cmp.plugins has no place for a script.
  const values = recipe.files
    ? { extraObjects: [configMap] }
    : { configs: { cmp: { create: true, plugins: { [name]: spec } } } };
  const comments = [
    recipe.summary,
    `An Application uses it with "plugin: {name: ${name}}" in its source.`,
    ...open.map(({ key, about }) => `Replace <${key}> with ${about}.`),
  ];
  return comments.map((line) => `# ${line}\n`).join('') + toYaml(asValues ? values : configMap);
}
