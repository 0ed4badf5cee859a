// Adds and removes a kind's finalizer. The API server keeps a deleted object for as long as it has one, which gives the
// controller time to clean up after it.
import type { KindNames } from '../schema/names.ts';
import { type Api, keyOf, type KubeObject } from './api.ts';
import { pathOfSource } from './source-object.ts';

export class Finalizers {
  constructor(
    private readonly api: Api,
    /** A kind that never cleans up has no finalizer. */
    private readonly kind: { names: KindNames; finalizer?: string },
  ) {}

  /** Whether the object has the finalizer but should not, or the other way round. Undefined leaves it as it is. */
  mustChange(object: KubeObject, isNeeded: boolean | undefined): boolean {
    const { finalizer } = this.kind;
    return finalizer !== undefined && isNeeded !== undefined && isNeeded !== hasFinalizer(object, finalizer);
  }

  /** Removes the finalizer if the object has it, and otherwise adds it. */
  async change(object: KubeObject): Promise<void> {
    const { names, finalizer } = this.kind;
    const { resourceVersion, finalizers: before = [] } = object.metadata;
    const finalizers = hasFinalizer(object, finalizer)
      ? before.filter((each) => each !== finalizer)
      : [...before, finalizer];
    // The patch replaces the whole list. With the version that was read, it cannot undo another controller's change.
    const body = { metadata: { resourceVersion, finalizers } };
    await this.api.request('PATCH', pathOfSource(names, keyOf(object)), { body });
  }
}

export function hasFinalizer({ metadata }: KubeObject, finalizer: string | undefined): boolean {
  return finalizer !== undefined && metadata.finalizers?.includes(finalizer) === true;
}

/** A namespace that is being deleted stays until the last finalizer in it is removed. */
export async function isNamespaceDeleted(api: Api, namespace: string): Promise<boolean> {
  const { metadata } = await api.request<KubeObject>('GET', `/api/v1/namespaces/${namespace}`);
  return metadata.deletionTimestamp !== undefined;
}
