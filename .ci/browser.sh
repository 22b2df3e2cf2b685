# Sourced by .ci/run, as root on Debian: what the tests of pictures and reports need.
browser_packages=""
for package in chromium firefox-esr graphviz fonts-noto-cjk poppler-utils; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q "ok installed" ||
        browser_packages="$browser_packages $package"
done
if [ -n "$browser_packages" ]; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $browser_packages >/dev/null
fi
