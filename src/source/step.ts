/** Shows a title while some work runs. */
export type Step = <T>(title: string, work: () => Promise<T>) => Promise<T>;
