// Argo CD creates a missing Job again, so that its task runs twice, and a missing claim again, empty.
import { CLAIMS, JOBS } from '../kinds.js';
import * as c from './cel.js';

export function deletionPolicy({ names, keys, argoNames }: c.Installation): c.Policy {
  // What has an owner was made by a controller, such as a schedule's Job, and Argo CD does not bring it back.
  const isFromGit = (object: string): string => c.cel`(${c.hasPaddocksLabel(object)}
    && !has(${object}.metadata.ownerReferences)
    && (!variables.isJob || ${c.literal(keys.run)} in ${c.labelsOf(object)}))`;
  const isMeant = (object: string): string => `${c.annotationOf(object, keys.allowDeletion)} == 'true'`;
  const allow = c.message`kubectl annotate -n ${'request.namespace'} ${'request.resource.resource'}
    ${'oldObject.metadata.name'} ${c.literal(keys.allowDeletion)}=true`;
  const run = `${c.ofNamespace(keys.callerName)} + '/' + ${c.labelOf('oldObject', keys.run)}`;
  const isUpdateOfKept = '!variables.isDeletion && variables.isKept';
  return {
    topic: 'deletions',
    resources: c.on(['UPDATE', 'DELETE'], JOBS, CLAIMS),
    onlyPaddocks: true,
    variables: {
      isJob: `request.resource.resource == '${JOBS.plural}'`,
      isDeletion: c.DELETES,
      isKept: c.cel`${isFromGit('oldObject')} && !(${isMeant('oldObject')})
        && !has(oldObject.metadata.deletionTimestamp) && !${c.NAMESPACE_IS_GOING}`,
      mayDelete: `!variables.isKept || ${c.isAccount(names.systemNamespace, names.pruner)}`,
    },
    refusals: [
      {
        unless: '!variables.isDeletion || !variables.isJob || variables.mayDelete',
        saying: c.message`while its run is in git, Argo CD would create this Job again, and the task would run a second
          time. To stop the run, use paddock run cancel ${run}; to repeat it, use paddock run rerun; to remove it, take
          it out of git, and the pruner deletes it. To delete it all the same, first run: ${allow}`,
      },
      {
        unless: '!variables.isDeletion || variables.isJob || variables.mayDelete',
        saying: c.message`its data would be lost, and while git declares the claim, Argo CD would create it again,
          empty. Take what uses it out of git instead: the pruner then deletes a task's claim after keepVolumes, and
          paddock status lists any other. To delete it all the same, first run: ${allow}`,
      },
      {
        // The pruner goes by these labels too.
        unless: c.cel`!(${isUpdateOfKept}) || ${isFromGit('object')}
          && ${c.literal([keys.run, keys.service, keys.volumeScope])}.all(key,
            ${c.labelsOf('object')}[?key] == ${c.labelsOf('oldObject')}[?key])`,
        saying: c.message`with other labels of Paddock's, or with an owner, nothing would keep this from being deleted.
          To change it all the same, first run: ${allow}`,
      },
      {
        unless: `!(${isUpdateOfKept}) || !${c.isFromOtherApp(argoNames)} || ${c.applicationsOf('object')} == ${c.applicationsOf('oldObject')}`,
        saying: c.literal(
          "this name is that of one of Paddock's Jobs or claims, which no other Application may take over; choose another",
        ),
      },
      {
        unless: `!(${isUpdateOfKept}) || !(${isMeant('object')}) || !${c.isFromOtherApp(argoNames)} && ${c.IS_OPERATOR}`,
        saying: c.message`only someone who may change the namespace can set ${c.literal(keys.allowDeletion)}; ask an operator`,
      },
    ],
  };
}
