import { NAMESPACE_NAME } from '../../core/labels.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';

/** Both selectors stand in one peer; as two peers, either alone would be enough. */
export function podsOf(namespace: string, matchLabels?: TextMap, more?: k8s.LabelSelector): k8s.NetworkPolicyPeer {
  return {
    namespaceSelector: { matchLabels: { [NAMESPACE_NAME]: namespace } },
    ...((matchLabels ?? more) && { podSelector: { ...(matchLabels && { matchLabels }), ...more } }),
  };
}
