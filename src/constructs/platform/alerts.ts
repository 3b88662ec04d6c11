import { Construct } from 'constructs';
import type { Alerts, Installation } from '../../config/model.js';
import { ruleGroups } from '../../core/alerts.js';
import { PROMETHEUS_RULES } from '../../core/kinds.js';
import { withoutDryRun } from '../../core/sync-options.js';
import { metadata } from '../metadata.js';
import { OwnObject } from '../object.js';

/** The PrometheusRule. It is in the platform's last wave, so on a cluster that lacks its kind it fails alone. */
export class AlertRules extends Construct {
  constructor(scope: Construct, id: string, installation: Installation, { labels, runbook }: Alerts) {
    super(scope, id);
    const { alerts: name, systemNamespace: namespace } = installation.names;
    const named = metadata(installation, { name, namespace, labels, annotations: withoutDryRun({}) });
    new OwnObject(this, 'rules', PROMETHEUS_RULES, named, () => ({
      spec: { groups: ruleGroups({ ...installation, runbook }) },
    }));
  }
}
