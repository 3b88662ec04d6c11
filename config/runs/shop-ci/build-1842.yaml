volumeScope: git.example.com/acme/shop
tasks:
  install:
    image: node:22
    network: { allow: [git.example.com, packages.example.com] }
    checkout: { repo: https://git.example.com/acme/shop.git, ref: main, secret: shop-git }
    env: { npm_config_cache: /cache }
    keep: [{ path: /cache, size: 2Gi }]
    cmds:
      - npm ci
  test:
    image: node:22
    needs: [install]
    network: { allow: [s3.example.com] }
    timeout: 15m
    env: { REDIS_URL: 'redis://db:6379' }
    services:
      db:
        image: redis:7
        cmd: exec redis-server --save ''
        healthcheck: redis-cli ping
    cmds:
      - npm test
    artifacts: { paths: ['**/junit.xml', '!node_modules'], when: always }
