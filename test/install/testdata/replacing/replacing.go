// Package replacing has no wait of its own, and imports one that cannot pass.
package replacing

import _ "example.com/vetted/helper"
