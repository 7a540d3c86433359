import Basics

extension PairingCode {
    /// 256 words, so each gives eight bits. No slip of one letter turns one into another, and a typing
    /// mistake is therefore caught before it spends the code's one try. The list is part of the protocol.
    package static let words: [Bytes] = Bytes(
        """
        acorn album amber anchor apple apron arrow atlas attic autumn badge bagel bamboo banjo barn basket
        beach beaver berry bison blanket bottle bread brick bridge broom bucket butter cabin cactus camel
        candle canoe canyon carpet carrot castle cedar cello chair chalk cherry circus cliff clock cloud
        clover cobra cocoa coffee comet copper coral cotton crab crayon crown cube daisy denim desk
        diamond dolphin donkey door dragon drum duck eagle earth echo elbow elm engine fabric falcon farm
        feather fence fern fiddle finger flag flute forest fossil fox frog galaxy garden garlic gecko
        giraffe globe goat grape gravel guitar hammer harp hazel hedge helmet heron hill hippo honey hotel
        husky igloo ink insect iris island ivory jacket jaguar jam jelly jigsaw juice jungle kayak kettle
        kitten kiwi koala ladder lagoon lake lamp lantern laptop lava leaf lemon lentil lily lion lizard
        lobster lotus magnet mango maple market meadow melon mirror moon moss motor muffin museum napkin
        nectar needle nest nickel noodle nutmeg oak oasis ocean office olive onion opera orange orbit
        orchid otter oven owl oyster palace panda paper peanut pebble pencil penguin piano picnic pigeon
        pillow pirate pizza planet plum pocket pony potato pumpkin puzzle quartz queen quilt rabbit radio
        raft raven ribbon rice river robot rope ruby salad salmon sandal school shadow sheep shovel silver
        snail sofa spider spoon squid star stone sugar summer swan table temple tent tiger toast tomato
        tower tractor train trumpet tulip tunnel turtle umbrella uncle valley velvet violin volcano waffle
        wagon walnut wheel window winter wolf wool yellow zebra zipper
        """
    ).split { !$0.isLetter }.map { Bytes($0) }
}
