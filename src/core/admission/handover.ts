// A fence on a live namespace cuts its traffic. So a sync changes nothing in one that has not been handed over.
import { NAMESPACE_DIGITS } from '../names.js';
import * as c from './cel.js';

export function handoverPolicy({ name, names, keys, argoNames, namespacePrefix }: c.Installation): c.Policy {
  const isOwn = (namespace: string): string => `${c.labelOf(namespace, keys.installation)} == ${c.literal(name)}`;
  const handedOver = (namespace: string): string => c.annotationOf(namespace, keys.handedOver);
  // A hashed name is Paddock's by its form, and a hammerkit server's namespaces are taken over as they are.
  const exempt = `^(${namespacePrefix}[0-9a-f]{${NAMESPACE_DIGITS}}|${names.handoverNamespace})$`;
  return {
    topic: 'handover',
    resources: [{ group: '*', names: ['*'], operations: ['CREATE', 'UPDATE'] }],
    everywhereFor: { [keys.managed]: 'true' },
    onlyIf: `${c.applicationsOf('object')}.exists(each, each.matches(${c.literal(argoNames.ofCallersForm)}))`,
    variables: {
      isNamespace: "request.resource.group == '' && request.resource.resource == 'namespaces'",
      target: 'variables.isNamespace ? object.metadata.name : request.namespace',
      isHandedOver: c.cel`!variables.isNamespace ? ${isOwn('namespaceObject')}
        : ${c.CREATES} || ${isOwn('oldObject')} || ${handedOver('oldObject')} == ${c.literal(name)}`,
    },
    refusals: [
      {
        unless: `variables.target.matches(${c.literal(exempt)}) || variables.isHandedOver`,
        saying: c.message`the namespace ${'variables.target'} has not been handed over, and a fence would cut its
          traffic; see what it would break with paddock caller adopt`,
      },
      {
        unless: `!variables.isNamespace || ${c.CREATES} || ${handedOver('oldObject')} == '' || ${handedOver('object')} != ''`,
        saying: c.literal(
          `without the annotation ${keys.handedOver}, paddock caller purge would delete this namespace; keep it`,
        ),
      },
    ],
  };
}
